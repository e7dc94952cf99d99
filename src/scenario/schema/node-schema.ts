import * as z from 'zod';
import { DATA } from '../../calibration/data.js';
import { bandwidth, share, size, wholeNumber } from '../../input/fields.js';
import { LIMITS } from '../../input/limits.js';
import { spelledType } from '../../machines/node-types.js';
import { formatBytes } from '../../quantities/format.js';
import { parseMoney } from '../../quantities/units.js';

/** A type alone stands for the map that holds only it. */
export function nodeFields(written: unknown): unknown {
  return typeof written === 'string' ? { type: written } : written;
}

export const nodeSchema = z.preprocess(
  nodeFields,
  z.strictObject({
    type: z
      .string()
      .min(1)
      .max(200)
      .transform(spelledType)
      .optional()
      .describe('A machine type such as `r6g.4xlarge`, or a Glue worker such as `G.2X`.'),
    memory: size.optional().describe("The node's memory. Default: the type's, else unlimited."),
    cores: wholeNumber(1, LIMITS.coresPerExecutor)
      .optional()
      .describe("The node's cores. Default: the type's, else unlimited."),
    reserve: share
      .optional()
      .describe("The share of its memory that executors cannot have. Default: the platform's for a type, else 0."),
    disk: bandwidth
      .optional()
      .describe(
        `The disk bandwidth that its tasks share. Default: ${formatBytes(DATA.diskBytesPerSecond)}/s a core, for at least ${DATA.minCores}.`,
      ),
    network: bandwidth
      .optional()
      .describe(
        `The network bandwidth that they share. Default: ${(8 * DATA.networkBytesPerSecond) / 1e9} Gbps a core, for at least ${DATA.minCores}.`,
      ),
  }),
);

const PRICE_HINT = 'Write the price of one node for an hour as a number from 0 up, such as 0.80.';
const writtenPrice = z.union([z.number(), z.string()]);

export const nodePriceSchema = z
  .union([writtenPrice, z.record(z.string(), writtenPrice)], {
    error: `${PRICE_HINT} For several types, write a map from each type to its price.`,
  })
  .transform((written, context): number | Record<string, number> => {
    const priceOf = (value: number | string, path: string[]): number => {
      const price = parseMoney(value);
      if (price === undefined)
        context.addIssue({ code: 'custom', path, message: `"${value}" does not work here. ${PRICE_HINT}` });
      return price ?? 0;
    };
    if (typeof written !== 'object') return priceOf(written, []);
    return Object.fromEntries(
      Object.entries(written).map(([type, value]) => [spelledType(type), priceOf(value, [type])]),
    );
  });
