import type { Collector } from '../../conf/java-options.js';
import type { ObjectLayout } from '../../memory/object-layout.js';
import type { Serializer } from '../../operators/parts/row-form.js';
import type { Unknown } from '../unknowns/unknown.js';
import type { Unmodelled } from '../unmodelled.js';
import type { EditedStage } from './edits.js';
import type { GrowthRule, Origin } from './origin.js';
import type { Stage } from './stage.js';
import type { Streaming } from './streaming.js';
import type { TableScale } from './tables.js';

/** How much data a job gets, over what its stages state. */
export interface Scaling {
  scale?: number;
  table_scale?: TableScale;
}

/** What tells one SQL execution from the others. Only messages use it. */
export interface QueryNames {
  description?: string;
  call_site?: string;
  writes?: string;
}

/** What a job does to which data, whatever cluster it runs on. */
export interface Job extends Scaling {
  name?: string;
  origin: Origin;
  growth: GrowthRule;
  stages: Stage[];
  /** Set for a stream, whose stages are one micro-batch. */
  stream?: Streaming;
  /** What its sizes of objects and its GC times were measured with. Without this, the sizes hold under any settings. */
  measured_with?: { reference_size?: ObjectLayout['referenceBytes']; serializer?: Serializer; collector?: Collector };
  /** The stages of a log whose figures have been changed. The recorded figures after them follow. */
  edited?: EditedStage[];
  queries?: Record<string, QueryNames>;
  /** The quantities that its description lists as open. `unknownsOf` adds those that follow from what it leaves out. */
  unknowns?: Unknown[];
  unmodelled?: Unmodelled[];
  assumptions?: (string | { text: string; stages: string[] })[];
}
