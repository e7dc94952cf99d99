import { DATA } from '../calibration/data.js';
import { TIME } from '../calibration/time.js';
import type { Manager } from '../conf/managers.js';
import type { Settings } from '../conf/settings.js';
import { LIMITS, refuseOver } from '../input/limits.js';
import type { Clock } from '../kernel/clock.js';
import { SharedLink } from '../kernel/shared-link.js';
import type { Layout } from '../memory/layout.js';
import { ProcessMemory } from '../memory/process-memory.js';
import type { ResidentRules } from '../memory/resident-memory.js';
import { nodeOf } from '../model/setup/node.js';
import { DEFAULT_EXECUTORS, grantedExecutors, takesAllGranted } from '../model/setup/platform.js';
import type { Setup } from '../model/setup/setup.js';
import { Executor, type ExecutorListener, type Machine } from './executor.js';
import { UsageTrace } from './usage-trace.js';

export interface ClusterListener extends ExecutorListener {
  added(executor: Executor): void;
}

/** Milliseconds of all executors together, and of all nodes while they held one. */
export interface Bill {
  executorMs: number;
  nodeMs: number;
}

const POD_BATCH_MS = 1000;

/** The cluster manager: it grants executors up to a target, places them on nodes, and replaces lost ones. */
export class Cluster {
  readonly alive = new Set<Executor>();
  readonly manager: Manager;
  /** The most executors that can be up at once. */
  readonly capacity: number;
  /** How many Spark asks for at the start, whether or not they fit. */
  readonly wanted: number;
  readonly peaks = { executors: 0, nodes: 0, heapBytes: 0, directBytes: 0, residentBytes: 0, wholeHeapBytes: 0 };
  readonly trace = new UsageTrace();
  private target = 0;
  private starting = 0;
  private lateExecutors = 0;
  private batch = { atMs: -Infinity, pods: 0 };
  private nextId = 1;
  private executorMs = 0;
  private nodeMs = 0;
  private countedAtMs = 0;
  private readonly machines: Machine[] = [];
  /** The machines that hold an executor. */
  private readonly tenanted = new Set<Machine>();
  private readonly nodeCores: number | undefined;
  private readonly places = new Map<Executor, number>();
  private readonly freedPlaces: number[] = [];

  constructor(
    private readonly setup: Setup,
    private readonly residentRules: ResidentRules,
    private readonly settings: Settings,
    private readonly layout: Layout,
    private readonly clock: Clock,
    private readonly listener: ClusterListener,
  ) {
    const { cluster } = setup;
    this.manager = cluster?.manager ?? 'yarn';
    this.nodeCores = nodeOf(setup).cores;
    const granted = grantedExecutors(setup, settings, layout);
    const instances = settings['spark.executor.instances'];
    const isDynamic = settings['spark.dynamicAllocation.enabled'];
    if (isDynamic) {
      this.wanted = Math.max(
        instances ?? 0,
        settings['spark.dynamicAllocation.minExecutors'],
        settings['spark.dynamicAllocation.initialExecutors'],
      );
    } else this.wanted = takesAllGranted(setup) ? granted : (instances ?? DEFAULT_EXECUTORS);
    refuseOver(LIMITS.executors, this.wanted, 'executors', 'Simulate a part of the job on a part of the cluster.');
    refuseOver(LIMITS.coresPerExecutor, layout.cores, 'cores in an executor', 'Lower spark.executor.cores.');
    refuseOver(
      LIMITS.slots,
      this.wanted * layout.taskSlots,
      'task slots',
      'Simulate a part of the job on a part of the cluster.',
    );
    const asked = isDynamic ? settings['spark.dynamicAllocation.maxExecutors'] : this.wanted;
    this.capacity = Math.min(
      granted,
      asked,
      LIMITS.executors,
      Math.floor(LIMITS.slots / Math.max(1, layout.taskSlots)),
    );
  }

  /** The run starts with its first task, so at least one executor is up. */
  start(): void {
    const ready = Math.min(this.capacity, Math.max(1, this.setup.cluster?.ready_executors ?? this.wanted));
    while (this.alive.size < ready) this.add();
    this.setTarget(Math.max(ready, this.wanted));
  }

  /** Asks for executors up to this count. A lower one only cancels requests. */
  setTarget(count: number): void {
    this.target = Math.min(count, this.capacity);
    for (; this.alive.size + this.starting < this.target; this.starting++) {
      const { arrivals = [], executor_startup: startupMs = TIME.executorStartupMs } = this.setup.cluster ?? {};
      // A request that is no longer wanted when its turn comes leaves its place to the next.
      const arrivalMs = arrivals.at(this.lateExecutors + this.starting);
      this.clock.after(arrivalMs === undefined ? this.queueRequest() + startupMs : arrivalMs - this.clock.nowMs, () => {
        this.starting--;
        if (this.alive.size >= this.target) return;
        this.lateExecutors++;
        this.add();
      });
    }
  }

  remove(executor: Executor): void {
    this.countTime();
    this.notePeaks(executor);
    executor.stop();
    this.alive.delete(executor);
    const place = this.places.get(executor) as number;
    executor.machine.executors.delete(executor);
    if (executor.machine.executors.size === 0) this.tenanted.delete(executor.machine);
    this.freedPlaces.push(place);
    this.places.delete(executor);
    this.setTarget(this.target);
  }

  /** What the run has taken up to now. It also brings `peaks` up to date. */
  settle(): Bill {
    this.countTime();
    for (const executor of this.alive) this.notePeaks(executor);
    return { executorMs: this.executorMs, nodeMs: this.nodeMs };
  }

  /** Bills time that the clock does not show, with the executors that are up now. */
  bill(ms: number): void {
    this.countTime();
    this.countedAtMs -= ms;
    this.countTime();
  }

  get spansMachines(): boolean {
    return this.machines.length > 1;
  }

  /** Leaves the time before the first task out of the bill. */
  resetBill(): void {
    this.countTime();
    this.executorMs = 0;
    this.nodeMs = 0;
  }

  /** Spark asks Kubernetes for one batch of pods a second. Returns how long this request waits. */
  private queueRequest(): number {
    if (this.manager !== 'kubernetes') return 0;
    const { nowMs } = this.clock;
    if (nowMs >= this.batch.atMs + POD_BATCH_MS) this.batch = { atMs: nowMs, pods: 0 };
    else if (this.batch.pods === this.settings['spark.kubernetes.allocation.batch.size'])
      this.batch = { atMs: this.batch.atMs + POD_BATCH_MS, pods: 0 };
    this.batch.pods++;
    return Math.max(0, this.batch.atMs - nowMs);
  }

  private add(): void {
    const place = this.freedPlaces.pop() ?? this.alive.size;
    const process = new ProcessMemory(this.layout, this.manager, this.residentRules);
    const executor = new Executor(this.nextId++, this.machineAt(place), process, this.clock, this.listener, this.trace);
    this.countTime();
    this.alive.add(executor);
    executor.machine.executors.add(executor);
    this.peaks.nodes = Math.max(this.peaks.nodes, this.tenanted.add(executor.machine).size);
    this.places.set(executor, place);
    this.peaks.executors = Math.max(this.peaks.executors, this.alive.size);
    this.listener.added(executor);
  }

  /** Executors are spread over the nodes where their number is known, and packed where it is not. */
  private machineAt(place: number): Machine {
    const { nodes, node } = this.setup.cluster ?? {};
    const perNode =
      this.layout.executorsPerNode ?? (nodes === undefined ? 1 : Math.ceil(Math.max(1, this.wanted) / nodes));
    const index = nodes === undefined ? Math.floor(place / perNode) : place % nodes;
    const cores = Math.max(DATA.minCores, this.nodeCores ?? perNode * this.layout.cores);
    this.machines[index] ??= {
      disk: new SharedLink(this.clock, (node?.disk ?? cores * DATA.diskBytesPerSecond) / 1000),
      network: new SharedLink(this.clock, (node?.network ?? cores * DATA.networkBytesPerSecond) / 1000),
      executors: new Set(),
    };
    return this.machines[index];
  }

  private countTime(): void {
    this.nodeMs += this.tenanted.size * (this.clock.nowMs - this.countedAtMs);
    this.executorMs += this.alive.size * (this.clock.nowMs - this.countedAtMs);
    this.countedAtMs = this.clock.nowMs;
  }

  private notePeaks({ process }: Executor): void {
    const { peaks } = this;
    peaks.heapBytes = Math.max(peaks.heapBytes, process.peakHeapBytes);
    peaks.directBytes = Math.max(peaks.directBytes, process.peakDirectBytes);
    peaks.residentBytes = Math.max(peaks.residentBytes, process.resident.peakBytes);
    peaks.wholeHeapBytes = Math.max(peaks.wholeHeapBytes, process.resident.peakWholeHeapBytes);
  }
}
