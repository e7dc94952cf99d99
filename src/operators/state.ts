import { STATE_KINDS } from '../calibration/streams.js';
import { sum } from '../kernel/statistics.js';
import type { Steps } from '../memory/task-memory.js';
import { zipInputs } from './parts/combine.js';
import { combinedGrowth, multiplied } from './parts/growth.js';
import {
  defineOperator,
  type PlanContext,
  type PlanNode,
  planNode,
  type Stream,
  type TaskContext,
} from './parts/operator.js';
import { type StateFields, StateGrowth, stateSchema } from './parts/state-growth.js';
import { heapProvider, NO_MEMORY, rocksDbProvider, stateRowsOf, usesRocksDb } from './parts/state-providers.js';
import { type Shares, StateStore, type StateStores } from './parts/state-stores.js';
import type { Traits } from './parts/traits.js';

/** The steps in which a task's writes take their memory. */
const STEPS = 2;

const LABELS = {
  aggregate: 'aggregate with state',
  session: 'sessions',
  deduplicate: 'deduplicate',
  join: 'stream join',
  function: 'function with state',
};

function createStore(fields: StateFields, input: PlanNode, all: StateStores, context: PlanContext): StateStore {
  const { kind: name = 'aggregate', row_size: rowBytes = input.rowBytes } = fields;
  const { settings, layout, unknownValues } = context;
  const kind = stateRowsOf(STATE_KINDS[name], rowBytes, fields.keys_per_row);
  const newRows = fields.new_rows ?? (name === 'join' ? input.rows : input.keys) / all.batch.size;
  const provider = usesRocksDb(settings)
    ? rocksDbProvider(kind, fields, settings)
    : heapProvider(kind, settings, layout);
  const growth = new StateGrowth({ ...fields, new_rows: newRows }, all.inflow, unknownValues.state_growth);
  return new StateStore(growth, provider, rowBytes, kind.updates ? (fields.updated_rows ?? newRows) : 0);
}

/** Over many batches the keys fall evenly, unless each batch has them all. A hot key's rows stay in its partition. */
function sharesOf({ kind, keys = Infinity }: StateFields, input: PlanNode, stream: Stream, hotShare: number): Shares {
  const ofKeys = keys <= input.keys ? stream.keyShare : 1 / input.partitions;
  const hotLists = input.rows > 0 ? sum(stream.hotRows) / input.rows : 0;
  const ofRows = hotLists + (1 - hotShare) * ofKeys;
  return { rows: kind === 'join' ? ofRows : ofKeys, lists: ofRows, hotLists };
}

export const state = defineOperator({
  schema: stateSchema,
  inputs: 'many',
  label: ({ kind = 'aggregate' }) => LABELS[kind],
  settingsPrefix: 'spark.sql.streaming.',
  traits: ({ seen }): Traits => ({
    groupsByKey: true,
    keepsState: seen ? 'seen' : 'stated',
    whyNoSalt: "A key's state has to be in one partition, so it cannot be salted.",
  }),
  // A state's figures are those of the batch as stated, however large the one that is played.
  grow(fields, inputs, { isOfEdit }) {
    const output = combinedGrowth(inputs);
    const factors = { new_rows: output.rows, updated_rows: output.rows, added_size: output.bytes };
    return { fields: isOfEdit ? multiplied(fields, factors) : fields, output };
  },
  plan(fields, inputs, context): PlanNode {
    const input = zipInputs(inputs);
    const { settings, unknownValues, machineFactor, cpuFactor } = context;
    const { all, store } = context.stateStore((stores) => createStore(fields, input, stores, context));
    const { provider } = store;
    const courseOf = store.courseOf(all.batch);
    const hotShare = sum(inputs.map((one) => (one.hotShare ?? 0) * one.rows)) / Math.max(1, input.rows);
    const setup = {
      settings,
      heapFactor: unknownValues.state_factor ?? 1,
      nativeFactor: unknownValues.rocksdb_factor ?? 1,
    };

    function* run(task: TaskContext, index: number, shares: Shares): Steps {
      const partition = all.open(store, index, task.blocks, shares, setup);
      const { executor, versions } = partition;
      const { before, peak, after } = courseOf(shares);
      let committed = versions > 0 ? partition.memory : NO_MEMORY;
      task.atEnd(() => executor.resize(partition, committed));
      if (versions === 0 || !provider.staysLoaded) yield task.work(provider.loadMs(before) * machineFactor);
      for (let step = 0; step <= STEPS; step++) {
        if (step > 0) yield step;
        executor.resize(partition, provider.atWork(before, peak, versions, step / STEPS));
      }
      yield task.work(provider.commitMs + (fields.commit_time ?? 0));
      const memory = provider.atRest(after, versions + 1);
      executor.resize(partition, memory);
      [committed, partition.versions] = [memory, versions + 1];
      all.commit(store, index, partition, task.nowMs + settings['spark.sql.streaming.stateStore.maintenanceInterval']);
    }

    return planNode(input, {
      bytesOf: undefined,
      locate: (index) => store.loaded(index)?.executor.blocks.executorId,
      open(task, index) {
        const stream = input.open(task, index);
        const shares = sharesOf(fields, input, stream, hotShare);
        const { before, peak } = courseOf(shares);
        stream.phase.cpuMs +=
          provider.writeMs(peak, stream.rows) * cpuFactor +
          provider.upkeepMs(before, fields.retention !== undefined) * machineFactor;
        stream.phase.run(STEPS, run(task, index, shares));
        return stream;
      },
    });
  },
});
