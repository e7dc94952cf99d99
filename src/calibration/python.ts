import { MIB } from '../quantities/units.js';

// From accuracy/python-workers.csv. Where pandas 2 and pandas 3 differ, a figure lies between them.

/** What Python makes of the rows that it is sent. */
export interface PythonFormat {
  /** The interpreter and its libraries, before any data. */
  libraryBytes: number;
  /** What a usual function adds whatever its data: modules that load late, and its allocator's slack. From the jobs below. */
  functionBytes: number;
  /** Address space that the libraries take beyond their memory, and cannot do without. From the least spark.executor.pyspark.memory that worked. */
  reservedBytes: number;
  perRowBytes: number;
  perStringBytes: number;
  /** Per byte of numbers, and per byte of strings. */
  numberCopies: number;
  stringCopies: number;
  /** This much of a batch or group is still there while the next is loaded. */
  overlapShare: number;
}

export const PYTHON_FORMATS = {
  rows: {
    libraryBytes: 50 * MIB,
    functionBytes: 0,
    reservedBytes: 100 * MIB,
    perRowBytes: 130,
    perStringBytes: 30,
    numberCopies: 4,
    stringCopies: 1,
    overlapShare: 0,
  },
  arrow: {
    libraryBytes: 85 * MIB,
    functionBytes: 35 * MIB,
    reservedBytes: 170 * MIB,
    perRowBytes: 0,
    perStringBytes: 0,
    numberCopies: 1,
    stringCopies: 1,
    overlapShare: 1,
  },
  pandas: {
    libraryBytes: 120 * MIB,
    functionBytes: 15 * MIB,
    reservedBytes: 240 * MIB,
    perRowBytes: 0,
    perStringBytes: 80,
    numberCopies: 2,
    stringCopies: 3.5,
    overlapShare: 0.45,
  },
} satisfies Record<string, PythonFormat>;

export const PYTHON = {
  /** The process that forks an executor's workers. */
  daemonBytes: 55 * MIB,
  /** The share of its largest data that a worker does not hand back. */
  keptShare: 0.3,
  /** Without Arrow, toPandas has the rows as objects, and then once more in columns. */
  toPandasCopies: 2,
  /** Arrow's vectors in the JVM double as they fill, which leaves them this many times their data on average. */
  vectorSlack: 1.5,
  /** While a vector of strings doubles, the old one takes this many times their bytes too. */
  vectorCopies: 1.2,
  /** Where nothing says so, this share of a row is one string. */
  stringShare: 0.5,
};

/** How PySpark writes an RDD's shuffle, from its `partitionBy`. */
export const PYTHON_SHUFFLE = {
  firstPairsPerPartition: 10,
  maxFirstPairs: 1000,
  roundGrowth: 1.5,
  /** No pair is stored in less. A judgement. */
  minPairBytes: 4,
  /** Tasks that differ by less than this factor in their rows do not show how their keys grow. A judgement. */
  minTaskRatio: 1.5,
};

/** What a job's own function adds. From the workers of the Python jobs under accuracy/ordinary that are not held out. */
export const PYTHON_FUNCTION = {
  /** The worker's data, over those of a function that keeps nothing. `deviation` is how far functions differ. */
  dataFactor: { likeliest: 1.4, deviation: 1, min: 0.5, max: 4 },
  /** Further libraries, or a model. */
  perTaskBytes: { deviation: 40 * MIB, max: 160 * MIB },
  /** The share of the rows in a group that merged partitions hide. */
  hiddenGroupDeviation: 0.15,
};
