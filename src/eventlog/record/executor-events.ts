import { messageIn } from '../../errors/read-message.js';
import type { Application, CachedBlock, LoggedExecutor } from './application.js';
import { amount, fields, type JsonObject, list, optionalAmount, text } from './json.js';

/** Early versions of Spark put the driver's id in angle brackets. */
export function executorIdOf(logged: unknown): string {
  return logged === '<driver>' ? 'driver' : text(logged);
}

function executorOf(app: Application, id: string): LoggedExecutor {
  let executor = app.executors.get(id);
  if (executor === undefined) {
    executor = { id, index: app.executors.size, host: '', cores: 0 };
    app.executors.set(id, executor);
  }
  return executor;
}

export function executorIndex(app: Application, id: string): number {
  return executorOf(app, id).index;
}

export function onExecutorAdded(app: Application, event: JsonObject): void {
  const executor = executorOf(app, executorIdOf(event['Executor ID']));
  executor.cores = amount(fields(event['Executor Info'])['Total Cores']);
  executor.host = text(fields(event['Executor Info']).Host);
  executor.addedMs = amount(event.Timestamp);
}

export function onExecutorRemoved(app: Application, event: JsonObject): void {
  const executor = executorOf(app, executorIdOf(event['Executor ID']));
  executor.removedMs ??= amount(event.Timestamp);
  executor.loss ??= messageIn(text(event['Removed Reason']));
}

export function onBlockManagerAdded(app: Application, event: JsonObject): void {
  const id = fields(event['Block Manager ID'])['Executor ID'];
  app.hasBracketedDriver ||= id === '<driver>';
  const executor = executorOf(app, executorIdOf(id));
  executor.unifiedBytes = optionalAmount(event['Maximum Onheap Memory'] ?? event['Maximum Memory']);
}

export function onBlockUpdated(app: Application, event: JsonObject): void {
  const update = fields(event['Block Updated Info']);
  app.logsBlockUpdates = true;
  updateBlock(app, text(update['Block ID']), update);
}

/** A task's "Updated Blocks", which older versions of Spark fill. They repeat the events where the log has those too. */
export function onTaskBlocks(app: Application, updates: unknown): void {
  if (app.logsBlockUpdates) return;
  for (const update of list(updates).map(fields)) updateBlock(app, text(update['Block ID']), fields(update.Status));
}

function updateBlock(app: Application, blockId: string, update: JsonObject): void {
  const id = /^rdd_(\d+)_(\d+)$/.exec(blockId);
  if (!id) return;
  const [rddId, partition] = [Number(id[1]), Number(id[2])];
  const blocks = app.cachedBlocks.get(rddId) ?? new Map<number, CachedBlock>();
  const before = blocks.get(partition);
  const inMemory = fields(update['Storage Level'])['Use Memory'] === true;
  if (before?.inMemory && !inMemory) app.evictedBlocks++;
  blocks.set(partition, {
    memoryBytes: Math.max(before?.memoryBytes ?? 0, amount(update['Memory Size'])),
    diskBytes: Math.max(before?.diskBytes ?? 0, amount(update['Disk Size'])),
    inMemory,
  });
  app.cachedBlocks.set(rddId, blocks);
}
