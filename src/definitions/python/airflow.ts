import type { SyntaxNode } from '@lezer/common';
import { InputError } from '../../input/input-error.js';
import { isMap } from '../../scenario/mistake.js';
import { settingsInSql } from '../code/sql.js';
import { readDocument } from '../document.js';
import { environmentOf } from '../embedded.js';
import { Field, plainName } from '../field.js';
import { anyValueOf, type Gap, managerGap, notRead, placeOf, USUAL_KEYS } from '../gaps.js';
import { type JobConf, layered } from '../job-conf.js';
import { asWritten, isPlaceholder, startsWithVariable, unresolved, variableIn } from '../placeholder.js';
import { leavesOpen, readLivyRequest, readSubmitFields, SUBMIT_FIELDS } from '../platforms/submit-fields.js';
import { sectionsIn } from '../search.js';
import { orUnreadable, Section } from '../section.js';
import { jobsInScript, mentionsSubmission } from '../shell/programs.js';
import type { SourceText } from '../source-text.js';
import { PythonModule } from './module.js';
import { ancestorsOf, childrenOf } from './syntax.js';

/** Turns a task's arguments into what its operator sends, which is then read as a file of that would be. */
type Operator = (task: Field) => unknown;

const only =
  (...names: string[]): Operator =>
  (task) =>
    Object.fromEntries(names.map((name) => [name, task.get(name)]).filter(([, field]) => field));

const fieldsIn = (field: Field | undefined): Record<string, Field> =>
  Object.fromEntries(field?.entries.map((entry) => [entry.name, entry]) ?? []);

/** Airflow reads an argument that names a template file from that file. */
function document(field: Field | undefined): Field | undefined {
  if (typeof field?.value !== 'string' || isPlaceholder(field.value)) return field;
  const { source, word } = field;
  return readDocument(
    /^[^\n]*\.(ya?ml|json)$/.test(word.text) ? source.open(word) : source.embedded({ ...word, text: field.value }),
  );
}

function script(task: Field, name: string): unknown {
  const field = task.peek(name);
  if (typeof field?.value !== 'string') return undefined;
  const { source, word, value: text } = field;
  if (/^\S+\.(ba)?sh$/.test(text)) return jobsInScript(source.open(word), environmentOf(task));
  return mentionsSubmission(text) ? jobsInScript(source.embedded({ ...word, text }), environmentOf(task)) : field;
}

/** The master stands in the task's connection. Airflow's own is for YARN, and one that people add may be for any. */
function connectionOf(task: Field): JobConf {
  const name = task.peek('conn_id', 'spark_conn_id')?.value ?? 'spark_default';
  const mayBeStandalone = !/^spark(_sql)?_default$/.test(String(name)) || task.peek('total_executor_cores');
  const subject = `the master, which the task on ${placeOf(task.position)} leaves to an Airflow connection`;
  return { gaps: [managerGap(subject, mayBeStandalone ? ['kubernetes', 'standalone'] : ['kubernetes'])] };
}

/** Airflow reads a query that ends in .sql or .hql from that file. */
function queryOf(task: Field): JobConf {
  const sql = task.peek('sql');
  if (typeof sql?.value !== 'string') return {};
  const { word, source } = sql;
  return settingsInSql([/\.[sh]ql$/.test(word.text) ? { file: word } : { inline: word }], (path) => source.open(path));
}

const submit: Operator = (task) =>
  new Section('job', 'airflow', () => layered([connectionOf(task), readSubmitFields(task), queryOf(task)]));
const databricks: Operator = (task) => ({ ...fieldsIn(task.get('json')), ...fieldsIn(task), json: undefined });

export const AIRFLOW_OPERATORS: Readonly<Record<string, Operator>> = {
  SparkSubmitOperator: submit,
  SparkSqlOperator: submit,
  LivyOperator: (task) => new Section('job', 'airflow', () => readLivyRequest(task)),
  SparkJDBCOperator: (task) =>
    submit(
      Field.at({ ...fieldsIn(task), spark_conf: undefined, conf: task.get('spark_conf') }, task.source, task.position),
    ),
  SparkKubernetesOperator(task) {
    const manifest = document(task.get('application_file')) ?? task.get('template_spec');
    return { spec: manifest };
  },
  DatabricksSubmitRunOperator: databricks,
  DatabricksCreateJobsOperator: databricks,
  EmrCreateJobFlowOperator: (task) => ({ job_flow_overrides: document(task.get('job_flow_overrides')) }),
  EmrAddStepsOperator: (task) => ({ steps: document(task.get('steps')) }),
  EmrContainerOperator: only('release_label', 'job_driver', 'configuration_overrides'),
  EmrServerlessStartJobOperator: only('job_driver', 'configuration_overrides'),
  GlueJobOperator: (task) => ({
    JobName: '',
    MaxCapacity: task.get('num_of_dpus'),
    Command: { ScriptLocation: task.peek('script_location') },
    ...fieldsIn(task.get('create_job_kwargs')),
    ...fieldsIn(task.get('run_job_kwargs')),
    Arguments: task.get('script_args') ?? {},
  }),
  DataprocCreateBatchOperator: only('batch'),
  DataprocSubmitJobOperator: only('job'),
  DataprocCreateClusterOperator: (task) =>
    task.get('cluster_config')
      ? only('cluster_config')(task)
      : {
          software_config: only('image_version', 'properties')(task),
          worker_config: {
            machine_type_uri: task.peek('worker_machine_type'),
            num_instances: task.peek('num_workers'),
          },
          secondary_worker_config: { num_instances: task.peek('num_preemptible_workers') },
          autoscaling_config: { policy_uri: task.peek('autoscaling_policy') },
        },
  DataprocInstantiateInlineWorkflowTemplateOperator: only('template'),
  BashOperator: (task) => script(task, 'bash_command'),
  SSHOperator: (task) => script(task, 'command'),
  KubernetesPodOperator: (task) => ({
    cmds: task.peek('cmds'),
    arguments: task.peek('arguments'),
    env: task.peek('env_vars'),
  }),
};

/** What `default_args` can hand to an operator. */
const INHERITED = [...SUBMIT_FIELDS, 'application', 'new_cluster', 'configuration_overrides'].map(plainName);

const isInherited = (name: string): boolean => INHERITED.includes(plainName(name));

function makesDag(module: PythonModule, node: SyntaxNode): boolean {
  return node.getChild('ArgList') !== null && /^@?[\w.]*\b(DAG|dag)\(/.test(module.textOf(node));
}

/** The `default_args` of the DAG and the task groups that a task stands in, outermost first. */
function defaultsOf(module: PythonModule, call: SyntaxNode): Field[] {
  const given = childrenOf(call.getChild('ArgList') as SyntaxNode);
  const named = given.filter(
    (_node, index) => given[index - 1]?.name === 'AssignOp' && module.textOf(given[index - 2]) === 'dag',
  );
  const around = ancestorsOf(call).filter(({ name }) => name === 'WithStatement' || name === 'DecoratedStatement');
  const owners = [...named, ...around.reverse().flatMap(childrenOf)].map((node) => module.resolved(node));
  const isDag = (node: SyntaxNode): boolean => makesDag(module, node);
  const defaultsIn = (node: SyntaxNode): Field | [] => {
    const keywords = node.getChild('ArgList') ? module.keywordsOf(node) : {};
    // They may be among the arguments that an unknown `**` gives a DAG.
    const spread = isDag(node) ? Object.keys(keywords).find(startsWithVariable) : undefined;
    return keywords.default_args ?? (spread === undefined ? [] : keywords[spread]);
  };
  if (owners.some(isDag)) return owners.flatMap(defaultsIn);
  // A task that a function makes belongs to whichever DAG calls that.
  const ofDags = [...module.calls, ...module.decorators].filter(isDag).flatMap(defaultsIn);
  const [, other] = ofDags;
  if (other && ofDags.some(({ keys }) => keys.some(isInherited)))
    throw new InputError(
      'default_args differ between the DAGs that this task may belong to.',
      'Make the task within its DAG.',
      other.position,
    );
  return [...ofDags, ...owners.flatMap(defaultsIn)];
}

function operatorNameOf(module: PythonModule, call: SyntaxNode): string {
  const name = /(\w+)(?:\.partial)?$/.exec(module.textOf(call.firstChild as SyntaxNode))?.[1] ?? '';
  return new RegExp(`\\b(\\w+Operator) as ${name}\\b`).exec(module.source.text)?.[1] ?? name;
}

/** A task is changed after it is made by `.expand(conf=...)`, or by `task.executor_memory = ...`. */
function refuseLaterChanges(module: PythonModule, call: SyntaxNode): void {
  const { source } = module;
  const expansion = call.parent?.name === 'MemberExpression' ? call.parent.parent : undefined;
  if (expansion?.name === 'CallExpression' && /\.expand\w*$/.test(module.textOf(call.parent as SyntaxNode))) {
    const names = Object.keys(module.keywordsOf(expansion));
    const mapped =
      names.length === 0 ? 'expand_kwargs' : names.find((name) => isInherited(name) || !/args$/.test(name));
    if (mapped)
      throw new InputError(
        `${mapped} differs from task to task.`,
        'Give it to partial.',
        source.atOffset(expansion.to),
      );
  }
  const variable = call.parent?.name === 'AssignStatement' ? module.textOf(call.parent.firstChild as SyntaxNode) : '';
  if (!/^\w+$/.test(variable)) return;
  for (const { 1: name, index } of source.text.matchAll(new RegExp(`^[ \\t]*${variable}\\.(\\w+)`, 'gm')))
    if (isInherited(name))
      throw new InputError(
        `${name} is changed after the task is made.`,
        'Give it as an argument.',
        source.atOffset(index),
      );
}

function requestOf(module: PythonModule, call: SyntaxNode, own: Record<string, Field>): unknown {
  const { source } = module;
  const position = source.atOffset(call.from);
  const name = operatorNameOf(module, call);
  if (!Object.hasOwn(AIRFLOW_OPERATORS, name)) {
    const holdsSettings = /spark|livy/i.test(name) && !/Sensor$/.test(name);
    if (!holdsSettings && sectionsIn(Field.at(own, source, position)).length === 0) return undefined;
    const hint = `Name a map of spark.* keys in another file, or put the settings under \`conf\`. It reads ${Object.keys(AIRFLOW_OPERATORS).join(', ')}.`;
    throw new InputError(`Spillway does not know what ${name} does with its arguments.`, hint, position);
  }
  const defaults = [...defaultsOf(module, call), ...(own.default_args ? [own.default_args] : [])];
  const inherited = defaults
    .flatMap(({ children }) => children)
    .filter((field) => isInherited(field.name) || field.name === 'conn_id');
  const task = Field.at(
    { ...Object.fromEntries(inherited.map((field) => [field.name, field])), ...own },
    source,
    position,
  );
  const request = AIRFLOW_OPERATORS[name](task);
  if (!/^(Bash|SSH|KubernetesPod)/.test(name)) refuseLaterChanges(module, call);
  const unseen = defaults.find(({ value, keys }) => !isMap(value) || keys.some(startsWithVariable));
  const hidingPlace = unseen?.position ?? (hasForeignDag(module, call, own) ? position : undefined);
  if (!hidingPlace || !(request instanceof Section)) return request;
  // An argument of the task takes the place of the whole default of that name.
  const keys = USUAL_KEYS.filter((key) => leavesOpen(Field.at(own, source, position), key));
  const subject = notRead('the default_args of the task', position);
  const gaps: Gap[] = [{ subject, settings: anyValueOf(keys) }];
  const variable = unseen && (variableIn([unseen.value, ...unseen.keys].join(' ')) ?? 'its value');
  const hidden = variable ? { 'spark.executor.memory': unresolved(variable, "The task's memory", hidingPlace) } : {};
  return new Section('job', 'airflow', () => layered([request.read(), { hidden, gaps }]));
}

/** Whether a task belongs to a DAG that another file makes, with `default_args` of its own. */
function hasForeignDag(module: PythonModule, call: SyntaxNode, own: Record<string, Field>): boolean {
  const isPlaced = own.dag !== undefined || ancestorsOf(call).some(({ name }) => name === 'WithStatement');
  return isPlaced && ![...module.calls, ...module.decorators].some((node) => makesDag(module, node));
}

/** The tasks of an Airflow DAG, each named by its task_id. The file is parsed and never run. */
export function tasksOf(source: SourceText): Field {
  const module = new PythonModule(source);
  const tasks = module.calls.flatMap((call) => {
    const isOperator = /Operator(\.partial)?$/.test(module.textOf(call.firstChild as SyntaxNode));
    const hasId = childrenOf(call.getChild('ArgList') as SyntaxNode).some(
      (node) => module.textOf(node) === 'task_id' && node.nextSibling?.name === 'AssignOp',
    );
    if (!isOperator && !hasId) return [];
    const own = module.keywordsOf(call);
    const job = orUnreadable(() => requestOf(module, call, own));
    if (job === undefined) return [];
    return Field.at(job, source, source.atOffset(call.from), own.task_id && asWritten(String(own.task_id.value)));
  });
  return Field.at(tasks, source, source.atLine(1));
}
