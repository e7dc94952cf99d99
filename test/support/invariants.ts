import assert from 'node:assert/strict';
import { PYTHON } from '../../src/calibration/python.js';
import { Use } from '../../src/memory/process-memory.js';

/** What must hold between any two events. */
export function checkMoment(run) {
  for (const { blocks, process, slots, runningTasks } of run.cluster.alive) {
    const tasks = slots.filter(Boolean);
    assert.equal(tasks.length, runningTasks, 'slots and running tasks agree');
    assert.ok(process.heapLiveBytes <= process.heapLimitBytes, 'the heap is not overfull');
    assert.ok(
      process.usedBytes.every((bytes) => bytes >= 0),
      'nothing is freed twice',
    );
    for (const pool of [blocks.onHeap, blocks.offHeap]) {
      assert.ok(
        pool.executionUsedBytes >= 0 && pool.executionUsedBytes <= pool.executionPoolBytes,
        'execution is not overdrawn',
      );
      assert.ok(
        pool.storageUsedBytes >= 0 && pool.storageUsedBytes <= pool.totalBytes - pool.executionPoolBytes,
        'storage is not overdrawn',
      );
      const memories = new Set(
        tasks.flatMap((task) => [task.heapMemory, task.pageMemory]).filter((memory) => memory.pool === pool),
      );
      assert.equal(
        [...memories].reduce((bytes, { claim }) => bytes + claim.heldBytes, 0),
        pool.executionUsedBytes,
        'running tasks hold all that is granted',
      );
    }
  }
}

/** Once the job is over, only stored blocks, idle Python processes and leaks may remain. */
export function checkEverythingReturned(run) {
  for (const { blocks, process, pythonWorkers } of run.cluster.alive) {
    const { onHeap, offHeap } = blocks;
    assert.deepEqual(
      [onHeap.executionUsedBytes, offHeap.executionUsedBytes, onHeap.activeTasks, offHeap.activeTasks],
      [0, 0, 0, 0],
    );
    for (const use of ['execution', 'keyValues', 'userObjects', 'regionGaps', 'buffers', 'direct'])
      assert.equal(process.usedBytes[Use[use]], 0, use);
    pythonWorkers.stopUnused(Infinity);
    assert.ok(
      [0, PYTHON.daemonBytes].includes(process.usedBytes[Use.python]),
      'every Python worker is idle or stopped',
    );
    assert.equal(
      process.usedBytes[Use.cache] + process.usedBytes[Use.broadcast],
      onHeap.storageUsedBytes,
      'storage on the heap',
    );
    assert.equal(process.usedBytes[Use.offHeap], offHeap.storageUsedBytes, 'storage off the heap');
  }
}

export function checkFigures(value, path = 'result') {
  if (typeof value === 'number') assert.ok(Number.isFinite(value) && value >= 0, `${path} is ${value}`);
  else if (value && typeof value === 'object')
    for (const [key, inner] of Object.entries(value)) checkFigures(inner, `${path}.${key}`);
}

export function checkTimeOrder(times) {
  assert.ok(
    times.every((time, index) => index === 0 || time >= times[index - 1]),
    'time never goes back',
  );
}

/** Every task succeeds or the job fails, and the summary adds up to the attempts. */
export function checkAttempts(result, attempts) {
  const successes = attempts.filter(({ status }) => status === 'success');
  assert.deepEqual([result.tasks, result.failed_tasks], [successes.length, attempts.length - successes.length]);
  assert.equal(
    result.memory_spilled_bytes,
    successes.reduce((bytes, task) => bytes + task.memory_spilled_bytes, 0),
  );
  assert.equal(result.failure === null, result.outcome === 'ok');
  if (result.outcome === 'failed') return;
  for (const { stage, partitions } of result.stages) {
    assert.equal(
      new Set(successes.filter((task) => task.stage === stage).map(({ task }) => task)).size,
      partitions,
      `tasks of ${stage}`,
    );
  }
}
