import { PYTHON_FUNCTION } from '../../calibration/python.js';
import { UNSEEN } from '../../calibration/unknowns.js';
import { withoutBlanks } from '../../kernel/objects.js';
import { fixedRowBytes, WORD_BYTES } from '../../operators/parts/binary-row.js';
import type { PythonFunction } from '../../operators/python.js';
import { groupsByKey, type OperatorFields } from '../../operators/table.js';
import type { SparkPlanNode } from '../record/application.js';
import { roundShare } from '../rounding.js';
import { append, combine, type Flow, reshape } from '../stages/flow.js';
import { type Column, type ColumnScope, untypedColumn } from '../tree/columns.js';
import { metricOf, outputRows } from '../tree/metrics.js';
import type { NodeOf, NodeTraits, TreeNode } from '../tree/nodes.js';
import { entriesOf, functionStep, lastList } from '../tree/plan-text.js';
import { derivedColumns } from '../tree/row-sizes.js';
import type { NodeRules, OutputHints, Walk } from '../tree/rule.js';
import { groupsByTask, leaveGroupsOpen } from './python-groups.js';
import { type PythonArguments, parseArguments, sentRow } from './python-rows.js';
import { orderedInput } from './sorts.js';

declare module '../tree/nodes.js' {
  interface NodeKinds {
    python: PythonResult & PythonArguments & { function: PythonFunction; isWindow: boolean };
  }
}

export interface PythonResult {
  /** The attributes that the function returns. Undefined where the node's text does not give its output. */
  returned: string[] | undefined;
  /** Whether they are added to the input's columns. */
  keepsInput: boolean;
}

/** By the name of the plan's node, which has changed between versions of Spark. */
const FUNCTIONS: [RegExp, PythonFunction][] = [
  [/^(Batch|Arrow)EvalPythonUDTF/, 'udtf'],
  [/^BatchEvalPython/, 'udf'],
  [/^ArrowEvalPython/, 'pandas_udf'],
  [/^Map(Partitions)?InPandas$/, 'mapInPandas'],
  // A key's rows reach these in batches. The stream's import adds their state.
  [/^(FlatMapGroupsInPandasWithState|TransformWithStateIn(Pandas|PySpark))$/, 'mapInPandas'],
  [/^(Python)?MapInArrow$/, 'mapInArrow'],
  [/^FlatMap(Co)?GroupsInPandas$/, 'applyInPandas'],
  [/^FlatMap(Co)?GroupsInArrow$/, 'applyInArrow'],
  [/^((Aggregate|Window)InPandas|Arrow(Aggregate|Window)Python)$/, 'grouped_agg'],
];

export const PYTHON_RULES = {
  python: {
    name: new RegExp(FUNCTIONS.map(([{ source }]) => source).join('|')),
    inputs: 'some',
    parse(logged) {
      const kind = FUNCTIONS.find(([pattern]) => pattern.test(logged.name))?.[1] as PythonFunction;
      return {
        ...parsePythonResult(logged),
        ...parseArguments(logged.detail, makesRows(kind)),
        function: kind,
        isWindow: logged.name.includes('Window'),
      };
    },
    columns: derivedColumns(pythonColumns),
    build: buildPython,
  },
} satisfies NodeRules;

/** Whether the function is given whole rows and returns others, rather than adding columns. */
function makesRows(kind: PythonFunction): boolean {
  return /^(map|apply)/.test(kind);
}

export function parsePythonResult({ name, detail }: SparkPlanNode): PythonResult & NodeTraits {
  const keepsInput = name.endsWith('EvalPython');
  const showsOutput = keepsInput || /^(FlatMap|Map|PythonMap).*In(Pandas|Arrow)$/.test(name);
  return { returned: showsOutput ? entriesOf(lastList(detail)) : undefined, keepsInput, step: functionStep(detail) };
}

export function pythonColumns(
  { returned, keepsInput }: TreeNode & PythonResult,
  input: ColumnScope,
): Column[] | undefined {
  return returned && [...(keepsInput ? input.columns : []), ...returned.map(untypedColumn)];
}

function buildPython(walk: Walk, node: NodeOf<'python'>, hints: OutputHints): Flow {
  const { stage } = walk;
  const { rowSizes } = walk.query;
  const { function: kind, isWindow } = node;
  const isGrouped = groupsByKey({ python: { function: kind } });
  const rows = outputRows(stage, node) || undefined;
  const groups = kind === 'grouped_agg' && !isWindow ? rows : undefined;
  const uncertainKeyCounts = isGrouped && !isWindow ? groupsByTask(walk, node) : undefined;
  const inputs = node.inputs.map((input, index) =>
    isGrouped
      ? orderedInput(walk, input, { sibling: node.inputs[1 - index], groups, uncertainKeyCounts })
      : { input: walk.build(input, {}), order: {} },
  );
  const flows = inputs.map(({ input }) => input);
  const [sent, returned] = ['sent to', 'returned from'].map(
    (way) => metricOf(stage, node, `data ${way} Python workers`)?.total,
  );
  const fields: OperatorFields<'python'> = withoutBlanks({
    function: kind,
    ...sentRow(rowSizes, node, flows, sent && sent * stage.allTasksFactor),
    returned: sent && returned ? roundShare(returned / sent) : makesRows(kind) ? undefined : 0,
  });
  if (isGrouped) leaveGroupsOpen(stage.caveats, walk.earlier.shuffles, flows, rows);
  const isUnmeasured =
    stage.logged.succeeded.length === 0 && node.inputs.some((input) => rowSizes.measured(input) === undefined);
  if (isUnmeasured && fields.string_size && kind !== 'udf' && kind !== 'udtf') {
    const { min, max } = PYTHON_FUNCTION.dataFactor;
    stage.caveats.leaveOpen({ name: 'python_data_factor', min, max: max * UNSEEN.rowFactor });
  }
  const { order } = inputs.find((input) => 'key' in input.order) ?? inputs[0];
  const flow = isWindow
    ? append(append(flows[0], { window: order }), { python: { ...fields, sorted: true } })
    : flows.length > 1
      ? combine(flows, { python: { ...fields, ...order } })
      : append(flows[0], { python: { ...fields, ...order } });
  const returnedRowBytes = makesRows(kind) && returned && rows ? (returned * stage.allTasksFactor) / rows : undefined;
  const columns = rowSizes.columnsOf(node)?.length ?? 0;
  // Arrow packs a value that takes a whole word in a row.
  const rowBytes =
    hints.rowBytes ?? (returnedRowBytes && Math.max(fixedRowBytes(columns), WORD_BYTES + returnedRowBytes));
  return reshape(flow, { rows, rowBytes });
}
