import { applyParameters } from '../model/apply-parameters.js';
import { grown } from '../model/growth/grow.js';
import type { Job } from '../model/job/job.js';
import { asShuffle, isShuffle, mapStageOf, type Source, sourceKind } from '../model/job/source.js';
import { declaredName, type Stage } from '../model/job/stage.js';
import { tableLabel } from '../model/job/table-labels.js';
import { tableOf } from '../model/job/tables.js';
import { cachesKeptBy, operatorsOf, sourcesOf, writersFirst } from '../model/job/tree.js';
import { platformOf, settingsOf } from '../model/setup/platform.js';
import { traitsOf } from '../operators/table.js';
import { replan } from '../plan/replan.js';
import type { NamedStage } from '../plan/stage-editor.js';
import { modelOf } from '../scenario/model-of.js';
import type { Scenario } from '../scenario/schema/schema.js';

/** A late stage of a long job can derive from all of its tables, so only the first few are named. */
const MAX_TABLES = 8;

/** Rows that a stage reads, by what the job's code calls them. Either list is empty where that is not known. */
export interface NamedInput {
  via: 'scan' | 'shuffle' | 'cache' | 'broadcast';
  /**
   * The tables that the rows come from, through any earlier stages. Those that were joined to them as broadcasts are
   * left out.
   */
  tables: string[];
  keyColumns: string[];
}

/** Where in the job's code a stage is. */
export interface StageNames {
  /** The stage's own call site, or else its query's. */
  call_site: string | null;
  /** The tables that its inputs come from. */
  tables: string[];
  /** The keys by which its inputs are shuffled or joined, and then the one by which its output is shuffled. */
  key_columns: string[][];
}

/** A log's table names are hashed unless `--keep-names` was given, and a hash tells a reader nothing. */
const isName = (table: string | undefined): table is string => table !== undefined && tableLabel(table) !== table;
const firstTables = (tables: string[]): string[] => [...new Set(tables)].slice(0, MAX_TABLES);

/** The tables, keys and lines of code of a scenario's stages, as their joins are planned under its settings. */
export class JobNames {
  /** The stages that run. */
  readonly running: NamedStage[];
  private readonly stages: Map<string, NamedStage>;
  private readonly names: Set<string>;
  private readonly byStage = new Map<string, string[]>();
  private readonly byCache = new Map<string, string[]>();
  private readonly outputKeys = new Map<string, string[]>();
  private readonly queries: Job['queries'];

  constructor(scenario: Scenario) {
    const model = modelOf(scenario);
    this.queries = model.job.queries;
    const planned = replan(grown(applyParameters(model)), platformOf(model.setup).spark, settingsOf(model.setup));
    this.running = planned.stages;
    const stages = [...planned.stages, ...planned.unused];
    this.stages = new Map(stages.map((stage) => [stage.name, stage]));
    this.names = new Set(this.stages.keys());
    for (const stage of writersFirst(stages).map((position) => stages[position])) {
      const tables = this.tablesBehind({ read: stage.read }, stage);
      this.byStage.set(stage.name, tables);
      for (const cache of cachesKeptBy(stage)) this.byCache.set(cache, tables);
      for (const { stage: writer, key_columns: columns } of sourcesOf(stage).filter(isShuffle))
        if (writer !== undefined && columns && !this.outputKeys.has(writer)) this.outputKeys.set(writer, columns);
    }
  }

  /** The tables that one input of the stage comes from. The input may be a subtree. */
  tablesBehind(entry: Source, stage: Stage): string[] {
    return firstTables(
      sourcesOf({ read: [entry] }).flatMap((source) => {
        const own = tableOf(source, stage);
        if (own !== undefined) return isName(own) ? own : [];
        return this.byStage.get(mapStageOf(source) ?? '') ?? this.byCache.get(source.cache ?? '') ?? [];
      }),
    );
  }

  tablesBroadcast({ name, from }: { name?: string; from?: string }): string[] {
    return from === undefined ? [name].filter(isName) : (this.byStage.get(from) ?? []);
  }

  inputsOf(name: string): NamedInput[] {
    const stage = this.planned(name);
    if (!stage) return [];
    const read = sourcesOf(stage).map(
      (source): NamedInput => ({
        via: sourceKind(source) as NamedInput['via'],
        tables: this.tablesBehind(source, stage),
        keyColumns: asShuffle(source)?.key_columns ?? [],
      }),
    );
    const joined = operatorsOf(stage).flatMap((entry): NamedInput[] => {
      const { broadcast } = traitsOf(entry);
      if (!broadcast?.isJoin) return [];
      return [{ via: 'broadcast', tables: this.tablesBroadcast(broadcast), keyColumns: broadcast.keyColumns ?? [] }];
    });
    return [...read, ...joined];
  }

  /** The columns by which its output is shuffled. */
  outputKeyOf(name: string): string[] {
    return this.outputKeys.get(declaredName(name, this.names)) ?? [];
  }

  /** The stage's own line, which is that of a call on an RDD, and the line of the action that runs its query. */
  callSitesOf(name: string): { own?: string; query?: string } {
    const stage = this.planned(name);
    return { own: stage?.call_site, query: this.queries?.[stage?.execution ?? '']?.call_site };
  }

  of(name: string): StageNames {
    const inputs = this.inputsOf(name);
    const { own, query } = this.callSitesOf(name);
    const keys = [...inputs.map(({ keyColumns }) => keyColumns), this.outputKeyOf(name)];
    return {
      call_site: own ?? query ?? null,
      tables: [...new Set(inputs.flatMap(({ tables }) => tables))],
      key_columns: [...new Map(keys.filter((key) => key.length > 0).map((key) => [key.join('\n'), key])).values()],
    };
  }

  private planned(name: string): NamedStage | undefined {
    return this.stages.get(declaredName(name, this.names));
  }
}
