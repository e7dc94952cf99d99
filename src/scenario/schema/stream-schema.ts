import * as z from 'zod';
import { decimalNumber, duration, wholeNumber } from '../../input/fields.js';
import { isRunFor, RUN_FOR_HINT } from '../what-if/run-for.js';

const someTime = duration.refine((ms) => ms >= 1, { error: 'Write a time of at least 1ms, such as 30s or 2h.' });

const runForSchema = duration.refine(isRunFor, { error: RUN_FOR_HINT });

const trigger = z.preprocess(
  (written) => (/^available[_ -]?now$/i.test(String(written).trim()) ? 'available_now' : written),
  z.union([z.literal('available_now'), duration], { error: 'Write a time such as 30s, or available_now.' }),
);

export const streamSchema = z.strictObject({
  trigger: trigger.optional().describe('The time between batches. Default: each starts when the last ends.'),
  interval: someTime.optional().describe('The time in which one stated batch arrives. Default: the trigger.'),
  event_time: someTime.optional().describe('The event time that one stated batch covers. Default: the interval.'),
  run_for: runForSchema.optional().describe('How long input goes on arriving. Default: `batches`, or else a day.'),
  batches: decimalNumber(1e-6, 1e12).optional().describe('The input in all, in stated batches.'),
  max_batch: decimalNumber(1e-6, 1e9)
    .optional()
    .describe('The cap for each trigger, as `maxOffsetsPerTrigger` sets it, in stated batches.'),
  backlog: duration.optional().describe('For how long input has piled up before the start.'),
  first_batch: wholeNumber(0, 2 ** 53)
    .optional()
    .describe("Spark's number for the first batch. Default: 0."),
  warm_up: duration.optional().describe('How much longer the first batch takes.'),
});
