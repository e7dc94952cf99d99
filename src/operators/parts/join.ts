import * as z from 'zod';
import { ROW_COST } from '../../calibration/time.js';
import { choice, count, name, rowSize, wholeNumber, yesOrNo } from '../../input/fields.js';
import { JOIN_TYPES, type JoinType } from './join-type.js';
import { charge, type PlanContext, type PlanNode, type Stream, scaleRows, type Totals } from './operator.js';
import { remadeForm } from './row-form.js';

export const keyKind = choice(['long', 'other']);

/** Spark stores one number as a row of a null word and a value. */
export const NUMBER_KEY_BYTES = 16;

/** More would not help anyone to find the place in their code. */
export const MAX_KEY_COLUMNS = 100;

export const keySize = rowSize
  .optional()
  .describe(`The bytes of an \`other\` key as a row. Default: ${NUMBER_KEY_BYTES}.`);

export const keyColumns = z.preprocess((columns) => [columns].flat(), z.array(name).max(MAX_KEY_COLUMNS)).optional();

export const keyIds = z
  .preprocess((ids) => [ids].flat(), z.array(wholeNumber(1, 1e9)).max(MAX_KEY_COLUMNS))
  .optional()
  .describe('A number for each key column. Rows that are partitioned by the same ones need no new shuffle.');

export const joinFields = {
  key_ids: keyIds,
  type: choice(JOIN_TYPES).optional().describe("The join type. Default: `inner`. In the Spark UI: the join's node."),
  key: keyKind.optional().describe('It is `long` where it joins on one number. Default: `long`.'),
  rows: count
    .optional()
    .describe('The output rows. Default: those of the larger input. In the Spark UI: "number of output rows".'),
  row_size: rowSize
    .optional()
    .describe('The bytes of an output row. Default: both input rows together. In the Spark UI: the next Exchange.'),
};

export const shuffleJoinFields = {
  ...joinFields,
  hinted: yesOrNo.optional().describe('A hint fixes the strategy, so it never becomes a broadcast.'),
  skew_split: yesOrNo
    .optional()
    .describe('It is false where something that the scenario does not show rules out a skew split. Default: true.'),
};

export interface JoinFields {
  type?: JoinType;
  rows?: number;
  row_size?: number;
  /** Where it was a broadcast join: the input that was streamed, and the output rows for each of its rows. */
  streamed?: { input: number; keep: number };
}

/** Undefined where the scenario does not say. */
export function joinedRows({ rows, streamed }: JoinFields, inputs: Pick<Totals, 'rows'>[]): number | undefined {
  return streamed ? inputs[streamed.input].rows * streamed.keep : rows;
}

export function keepsOnlyLeft(type: JoinType | undefined): boolean {
  return type === 'semi' || type === 'anti';
}

export interface JoinOutput {
  totals: Totals;
  /** Turns the stream in whose phase the join runs into the join's output. */
  emit(stream: Stream, left: Stream, right: Stream): void;
}

/** A task's share of the output follows its share of the larger input. */
export function planJoinOutput(fields: JoinFields, left: PlanNode, right: PlanNode, context: PlanContext): JoinOutput {
  const followsLeft = keepsOnlyLeft(fields.type) || left.rows >= right.rows;
  const leader = followsLeft ? left : right;
  const given = joinedRows(fields, [left, right]);
  const rows = given ?? leader.rows;
  const rowBytes = fields.row_size ?? left.rowBytes + (keepsOnlyLeft(fields.type) ? 0 : right.rowBytes);
  if (given === undefined) context.assume('A join is taken to give as many rows as its larger input has.');
  const growth = leader.rows > 0 ? rows / leader.rows : 0;
  return {
    totals: {
      rows,
      rowBytes,
      keys: Math.min(rows, leader.keys),
      compression: leader.compression,
      form: remadeForm(leader, context),
      isCombined: false,
    },
    emit(stream: Stream, leftStream: Stream, rightStream: Stream): void {
      const [leading, other] = followsLeft ? [leftStream, rightStream] : [rightStream, leftStream];
      const { partitionShare } = other;
      Object.assign(stream, leading, { phase: stream.phase, rowBytes });
      scaleRows(stream, growth * partitionShare);
      charge(stream, ROW_COST.emit, context);
    },
  };
}
