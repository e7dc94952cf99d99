// How the rows of work that never finished are estimated from a plan. An optimiser without column statistics has
// constants of the same kind. These are judgements, unless a comment names a source.

/** The share of rows that a condition keeps. */
export const SELECTIVITY = {
  equality: 0.15,
  range: 0.45,
  /** A list of values, a pattern or a function of the job's. */
  other: 0.4,
};

/** The stored bytes of a row, in a table of which no task has counted any. Fitted to the tables of the recorded jobs. */
export const STORED_ROW = {
  /** Times the root of the number of columns: those of a wide table are mostly codes, which take few bits. */
  bytesPerRootColumn: 12,
  bytesPerString: 15,
  /** What such a string takes in a row. */
  stringBytes: 32,
  /** Text over a columnar file. */
  textFactor: 2,
};

/** A table whose files Spark never listed, and that no other scan reads. */
export const UNLISTED_TABLE_ROWS = { broadcast: 10_000, shuffled: 1_000_000 };

/** Fitted to the 91 groupings of the recorded jobs. A quarter of those are still off by a factor of 3 or more. */
export const KEY_ESTIMATE = {
  /** The rows of one key, where a column identifies something and is not its own table's key. */
  rowsPerKey: 5,
  /** A calendar has rows for decades, and the facts that are joined with it for about four years. */
  days: 1500,
  /** One column that is no id has this power of its table's rows as values. */
  categoryExponent: 0.4,
  /** The same for one that holds names, addresses or texts. */
  nameExponent: 0.85,
  /** Each further id of one table counts to this power of the one before. */
  idBackoff: 0.25,
  /** Each further table's values count to this power of the one before, as they are seldom independent. */
  backoff: 0.7,
  /** The least share of rows that is taken to find no match in an anti join. */
  minUnmatchedShare: 0.1,
};

/** The rows that `explode` makes of one. */
export const EXPLODED_ROWS = 4;

/** How far real row counts may lie from the estimates: where the inputs were counted, and where they are estimates too. */
export const ROW_COUNT_FACTOR = {
  reached: { min: 0.3, max: 3 },
  unreached: { min: 0.1, max: 5 },
};
