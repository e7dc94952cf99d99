import type { VNode } from 'preact';
import { nearLimits } from '../../../assess/margins.js';
import type { LimitName, Margin } from '../../../engine/results.js';
import { sum } from '../../../kernel/statistics.js';
import { type Layout, RESERVED_BYTES } from '../../../memory/layout.js';
import { marginUseText } from '../../../output/doubts/limit-text.js';
import { counted, formatBytes, formatShare } from '../../../quantities/format.js';
import type { RunDigest } from '../../run-data.js';
import { PageSection, Sign, Swatch } from '../parts/basics.js';

const LIMIT_NAMES: Readonly<Record<LimitName, string>> = {
  heap: 'Live heap',
  execution: "A task's fair share",
  direct: 'Direct buffers',
  container: 'Resident memory',
  heartbeat: 'Longest GC pause',
  driver_container: "Driver's container",
  driver_heap: "Driver's heap",
  result_size: 'Result size',
};

type Region = [paint: string, name: string, bytes: number, note: string];

function regionsOf(layout: Layout): Region[] {
  const { heapBytes, maxHeapBytes, unifiedBytes, storageRegionBytes, containerBytes, requestedBytes } = layout;
  const regions: Region[] = [
    ['execution', 'Execution', unifiedBytes - storageRegionBytes, 'for sorts, joins and aggregates'],
    ['cache', 'Storage', storageRegionBytes, 'for cache that execution cannot evict'],
    ['user', 'User', layout.userBytes, 'for objects that Spark does not track'],
    ['spark', 'Reserved', Math.min(heapBytes, RESERVED_BYTES), "for Spark's own objects"],
    ['resident', 'Survivor', maxHeapBytes - heapBytes, 'kept back by the garbage collector'],
    ['off-heap', 'Off-heap', layout.offHeapBytes, 'for execution and cache'],
    ['native', 'Overhead', layout.overheadBytes, 'for the JVM, buffers and native code'],
    ['python', 'Python', layout.pythonBytes, 'for Python workers'],
    ['resident', 'Rounding', containerBytes - requestedBytes, 'added by the cluster manager'],
  ];
  return regions.filter(([, , bytes]) => bytes > 0);
}

function MarginRow({ margin, isNear }: { margin: Margin; isNear: boolean }): VNode {
  const { limit, used_share: share } = margin;
  return (
    <li class="margin">
      <span>{LIMIT_NAMES[limit]}</span>
      <span
        class={`meter ${isNear ? (share > 1 ? 'bad' : 'near') : ''}`}
        style={{ '--fill': `${Math.min(100, 100 * share)}%` }}
      />
      <b>
        {isNear && <Sign tone={share > 1 ? 'bad' : 'warn'} />} {formatShare(share)}
      </b>
      <span class="muted">{marginUseText(margin)}</span>
    </li>
  );
}

function hintOf({ layout, usableHeapBytes }: RunDigest): string {
  const { taskSlots, taskMaxBytes, heapBytes, maxHeapBytes, overheadBytes, limitBytes } = layout;
  const alone = taskSlots > 1 ? ` One that runs alone gets up to ${formatBytes(taskSlots * taskMaxBytes)}.` : '';
  const reported =
    heapBytes < maxHeapBytes
      ? `The JVM reports ${formatBytes(heapBytes)} of the heap, and live objects can fill`
      : 'Of the heap, live objects can fill';
  const limit = limitBytes ? `, up to a limit of ${formatBytes(limitBytes)} in all` : '';
  return [
    `With ${counted(taskSlots, 'task')} running at once and nothing cached, a task gets up to ${formatBytes(taskMaxBytes)} of execution memory.${alone}`,
    `Execution and storage borrow from each other. ${reported} ${formatBytes(usableHeapBytes)}.`,
    ...(overheadBytes > 0
      ? []
      : [`No overhead is set aside, so the JVM's own memory and any Python workers come on top${limit}.`]),
  ].join(' ');
}

export function Container({ run }: { run: RunDigest }): VNode {
  const { layout, summary } = run;
  const regions = regionsOf(layout);
  const totalBytes = sum(regions.map(([, , bytes]) => bytes));
  const near = nearLimits(summary, layout);
  const margins = summary.margins.filter(({ used_share: share }) => share >= 0.005);
  return (
    <PageSection
      title={`${layout.overheadBytes > 0 ? 'The container' : "An executor's memory"}: ${formatBytes(layout.containerBytes)}`}
      hint={hintOf(run)}
    >
      <div class="bracket muted" style={{ width: `${(100 * layout.maxHeapBytes) / totalBytes}%` }}>
        <span>Heap {formatBytes(layout.maxHeapBytes)}</span>
      </div>
      <div class="regions" aria-hidden="true">
        {regions.map(([paint, name, bytes]) => (
          <span
            key={name}
            class={paint}
            style={{ flexGrow: bytes / totalBytes }}
            title={`${name} ${formatBytes(bytes)}`}
          >
            <span>{name}</span>
          </span>
        ))}
      </div>
      <ul class="region-list">
        {regions.map(([paint, name, bytes, note]) => (
          <li key={name}>
            <Swatch name={paint} />
            {name} <b>{formatBytes(bytes)}</b>
            <small class="muted">{note}</small>
          </li>
        ))}
      </ul>
      {margins.length > 0 && summary.failure !== 'cannot_start' && (
        <>
          <h3>How close the run came to each limit</h3>
          <ul>
            {margins
              .toSorted((a, b) => b.used_share - a.used_share)
              .map((margin) => (
                <MarginRow key={margin.limit} margin={margin} isNear={near.includes(margin)} />
              ))}
          </ul>
        </>
      )}
    </PageSection>
  );
}
