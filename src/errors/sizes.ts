import { withoutBlanks } from '../kernel/objects.js';
import { BYTES_PER_PREFIX } from '../quantities/units.js';

/** The figures in a message. */
export interface MessageSizes {
  /** What was in use, or what the results or the table came to. */
  used_bytes?: number;
  limit_bytes?: number;
  /** Of the one allocation that failed. */
  asked_bytes?: number;
  granted_bytes?: number;
  /** How many tasks had sent their results. */
  tasks?: number;
}

/** Spark, YARN and Netty all count in powers of two, however they spell the unit. */
const size = (name: string): string => `(?<${name}>\\d[\\d.]{0,20} ?(?:[KMGT]i?)?B?)`;
const [USED, LIMIT, ASKED, GRANTED] = ['used', 'limit', 'asked', 'granted'].map(size);

const PATTERNS = [
  `${USED} of ${LIMIT} (?:physical|virtual) memory used`,
  `results of (?<tasks>\\d+) tasks \\(${USED}\\) is bigger than spark.driver.maxResultSize \\(${LIMIT}\\)`,
  `table that is larger than ${LIMIT}: ${USED}`,
  `acquire ${ASKED}bytes (?:of )?memory(?: to build hash relation)?, got ${GRANTED}`,
  `allocate ${ASKED}byte\\(s\\) of direct memory \\(used: ${USED}, max: ${LIMIT}`,
  `reserve ${ASKED}bytes of direct buffer memory \\(allocated: ${USED}, limit: ${LIMIT}`,
  `Unable to allocate ${ASKED} for an array`,
  `above the max threshold \\(${LIMIT}\\)`,
].map((source) => new RegExp(source));

function bytesOf(text: string | undefined): number | undefined {
  const prefix = /[KMGT]/.exec(text ?? '')?.[0].toLowerCase();
  const bytes = Math.round(Number.parseFloat(text ?? '') * (prefix ? BYTES_PER_PREFIX[prefix] : 1));
  return Number.isSafeInteger(bytes) ? bytes : undefined;
}

export function sizesIn(text: string): MessageSizes {
  const { used, limit, asked, granted, tasks } =
    PATTERNS.map((pattern) => pattern.exec(text)).find(Boolean)?.groups ?? {};
  return withoutBlanks({
    used_bytes: bytesOf(used),
    limit_bytes: bytesOf(limit),
    asked_bytes: bytesOf(asked),
    granted_bytes: bytesOf(granted),
    tasks: Number(tasks) || undefined,
  });
}
