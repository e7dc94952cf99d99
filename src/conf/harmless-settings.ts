// A key of Spark's raises a doubt unless it is modelled or listed here. A test holds this against the keys in Spark's jars.

/** Each pattern matches from just after "spark.". */
const anyOf = (patterns: string[]): RegExp => new RegExp(`^spark\\.(${patterns.join('|')})`);

/** Whole parts of Spark that only deploy, secure, watch or test an application. */
const HARMLESS_PARTS =
  'acls|admin|api|app|appStateStore|archives|authenticate|blockManager|connect|dead|deploy|diskStore|eventLog|extraListeners|history|jars|kerberos|log|master|metrics|modify|pyspark|redaction|resources|security|shutdown|sparkr|ssl|standalone|submit|taskMetrics|test|testing|ui|user|worker';

const OTHER_PARTS =
  'barrier|blacklist|block|broadcast|buffer|checkpoint|cleaner|cores|decommission|default|driver|dynamicAllocation|excludeOnFailure|executor|file|files|hadoopRDD|io|kryo|kryoserializer|kubernetes|locality|memory|mesos|network|plugins|python|r|rdd|reducer|rpc|scheduler|serializer|shuffle|speculation|sql|stage|storage|streaming|task|unsafe|yarn';

const OF_SPARK = anyOf([
  `(${HARMLESS_PARTS}|${OTHER_PARTS})(\\.|$)`,
  // Of engines, platforms and libraries, only what is known to matter.
  '(rapids|gluten|comet|blaze|auron)\\.',
  'databricks\\.(photon|adaptive|optimizer|io\\.cache|delta\\.(optimize|autoCompact|merge))',
  'executorEnv\\.(MALLOC_|ARROW_|OMP_NUM)',
  'hadoop\\.(parquet\\.|orc\\.|.*\\.split\\.m(ax|in)size|fs\\.s3a\\.(fast\\.upload|multipart\\.size))',
]);

const OF_SECRET = '.*([pP]assw|[sS]ecret|[tT]oken|[cC]redential|[aA]ccess|\\.key(\\.|$))';

const HARMLESS = anyOf([
  `(${HARMLESS_PARTS})(\\.|$)`,
  // Where things are, what they are called, and who may read them.
  'files$',
  'sql\\.(catalog|defaultCatalog|globalTempDatabase|warehouse|hive\\.metastore\\.|hive\\.version|maven|artifact)',
  '(driver|executor)\\.(appUIAddress|bindAddress|blockManager|(defaultE|e)xtra(Class|Library)Path|id$|resourcesFile|supervise|userClassPathFirst)',
  'shuffle\\.service\\.(db|name)|network\\.crypto|python\\.authenticate|checkpoint\\.dir',
  // How pods and containers are named, placed and watched. Their sizes, their volumes and how fast they come are not here.
  'kubernetes\\.(?!allocation\\.|.*\\.((limit|request)\\.cores|featureSteps|roll\\w+|sizeLimit|medium)$)',
  'yarn\\.(?!heterogeneous|.*[mM]emory|executor\\.(failures|launch))',
  'mesos\\.(?!.*[mM]emory|.*cores)',
  // What is shown or measured.
  'sql\\.(ui|redaction|debug|repl|cli|error|event|planChangeLog|thrift[sS]erver|pyspark\\.(jvmStacktrace|plotting))\\.',
  'sql\\.(maxPlanStringLength|maxMetadataStringLength|.*\\.logLevel$)',
  '(driver|executor)\\.(logs?|metrics|processTreeMetrics|syncLogLevel)\\.|python\\.profile|scheduler\\.listenerbus',
  // What a query means, and not how it runs.
  'sql\\.(session\\.timeZone|legacy\\.(?!bucketed|execution|inlineCTE)|ansi\\.|caseSensitive|storeAssignmentPolicy|timestampType|mapKeyDedupPolicy|variable\\.)',
  'sql\\.sources\\.(partitionOverwriteMode|commit)',
  // How connections are made and tried again, and how long the start waits.
  'shuffle\\.(io\\.(?!preferDirectBufs|mode)|registration\\.)|rpc\\.(?!message)|scheduler\\.(min|max)Registered',
  '.*(RebaseMode|[cC]ommitter|[lL]isteners?$|\\.(dir|path|port|host|uri|url)$)',
  OF_SECRET,
]);

/** Any other key is the job's own, or says where a library finds things. */
export const isOfSpark = (key: string): boolean => OF_SPARK.test(key);

const SECRET = new RegExp(OF_SECRET, 'i');

export const namesSecret = (key: string): boolean => SECRET.test(key);

export const isHarmless = (key: string): boolean => HARMLESS.test(key);
