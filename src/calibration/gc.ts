import { KIB, MIB } from '../quantities/units.js';

// Unless a comment says otherwise, a figure is fitted to the families under accuracy/runs that are not held out.

export const GC = {
  /** Garbage made by one running task. */
  garbageBytesPerMs: 300 * KIB,
  /** The young generation's share of the free heap (G1) or of the whole heap (the others). */
  edenShare: { g1: 0.6, parallel: 0.25, serial: 0.27 },
  /** G1's young generation for each task, where the heap has room for that. From the recorded GC logs. */
  g1EdenBytesPerTask: 80 * MIB,
  /** A young collection that finds only what the tasks have in flight. More tasks bring more threads. From the same logs. */
  youngPauseMs: 4.5,
  /** Copying what a task keeps until it is old, on two threads. */
  tenureMsPerObject: 60e-6,
  tenureMsPerByte: 0.45 / MIB,
  /** On heaps with up to this much room for it, G1 kept it small. That it takes any further room is assumed. */
  recordedEdenBytes: 2560 * MIB,
  /** The garbage that a task makes for each byte that it keeps, until it is done with those. From public logs of EMR. */
  garbagePerKeptByte: 3,
  /**
   * Most recorded tasks made from half to twice the usual garbage. So `gc_factor` counts up to this much for that, and the
   * rest is in what a collection costs. Only G1's time follows the garbage closely enough to show more than is usual.
   */
  maxGarbageFactor: { g1: 3, parallel: 1, serial: 1 },
  /** The most that it counts for copying what a task keeps. */
  maxCopyFactor: 3,
  /** Parallel and Serial copy pages too, though Spark reuses many. */
  pageMsPerByte: 0.08 / MIB,
  /** A task's first page tends to set off a collection. */
  perTaskMs: 0.1,
  /** The share of garbage that lives long enough to be promoted. */
  promotedShare: 0.01,
  /** G1 collects the old generation concurrently until live data pass this share of the heap. */
  g1FullShare: 0.85,
  /** A full collection on two threads. */
  fullFixedMs: 25,
  fullMsPerObject: 35e-6,
  fullMsPerByte: 0.02 / MIB,
  /** An object costs this much more with each doubling of live data past 1 GiB. From a reported 45 s for 33 GB. */
  fullSlowdownPerDoubling: 0.35,
  /** Pauses shrink with this power of the thread count. Assumed. */
  youngThreadExponent: 0.7,
  fullThreadExponent: 0.2,
};
