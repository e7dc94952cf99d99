import { acceptsSetting } from '../conf/accepts-setting.js';
import type { Manager } from '../conf/managers.js';
import { type Conf, isModelled } from '../conf/settings.js';
import { KILLS_ON_FULL_HEAP } from './read-message.js';

/** What a log prints of how the job was set up. Only settings that the model uses are kept, so no secret is. */
export interface PrintedSetup {
  conf: Conf;
  spark?: number;
  manager?: Manager;
  isPython?: boolean;
  killsOnFullHeap?: boolean;
  /** The application's id. */
  id?: string;
}

const [MEMORY, CORES, OVERHEAD] = ['memory', 'cores', 'memoryOverhead'].map((name) => `spark.executor.${name}`);

/** The lines in which Spark says what it asks for, or what it was granted. A later one wins. */
const ANNOUNCEMENTS: [RegExp, (...groups: string[]) => Conf][] = [
  // Its cores are 1 where a standalone worker is to decide.
  [
    /Default ResourceProfile created.{0,300}?name: memory, amount: (\d+)/,
    (megabytes) => ({ [MEMORY]: `${megabytes}m` }),
  ],
  [/Granted executor ID .{0,300} with (\d+) core/, (cores) => ({ [CORES]: cores })],
  [
    /executor container\(s\).{0,300}? (\d+) core\(s\) and (\d+) MB memory \(including (\d+) MB of overhead/,
    (cores, all, overhead) => ({
      [CORES]: cores,
      [MEMORY]: `${Number(all) - Number(overhead)}m`,
      [OVERHEAD]: `${overhead}m`,
    }),
  ],
  [/Limiting resource is cpus at ([2-9]|\d{2,}) tasks per executor/, (cores) => ({ [CORES]: cores })],
  [
    /-Xmx(\d+[mMgG])\b(?:(?!-Xmx)[\s\S]){0,20000}ExecutorBackend[\s\S]{0,600}?--cores\W+(\d+)/,
    (heap, cores) => ({ [MEMORY]: heap.toLowerCase(), [CORES]: cores }),
  ],
];

/** As `spark.logConf`, `--verbose` and a submit line print them. */
const ASSIGNMENT = /(?<![\w.])(spark\.[\w.]+)(?:=|(?<=\(spark\.[\w.]+),)['"]?([\w.+-]+)(?=[\s'"),]|$)/g;
const SUBMIT_FLAG = /--(executor|driver)-(memory|cores)[ =]['"]?(\w+)/g;

const MANAGERS: [Manager, RegExp][] = [
  ['kubernetes', /ExecutorPods|KubernetesCluster|The API gave the following|OOMKilled/],
  ['yarn', /Yarn(Allocator|Scheduler|Cluster|Client)|by YARN|container_(e\d+_)?\d+_\d+|--master[ =]yarn/],
  ['standalone', /StandaloneSchedulerBackend|Command exited with code/],
  ['local', /Starting executor ID driver|executor driver\)/],
];

/** Most entries say nothing of the setup, and one pattern tells so. */
const MAY_TELL = new RegExp(
  [
    /spark\.[\w.]{1,200}[=,]|--(executor|driver)-|Running Spark version|ResourceProfile|Granted executor|executor container/,
    /ExecutorBackend|OnOutOfMemoryError|[Pp]ython|py4j|pyspark|application_\d|app-\d|amzn/,
    ...MANAGERS.map(([, sign]) => sign),
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** Adds what one entry of a log says. `isAdvice`: its settings are ones that Spark suggests, and not the job's. */
export function addPrinted(setup: PrintedSetup, text: string, isAdvice: boolean): void {
  if (!MAY_TELL.test(text)) return;
  const announced = ANNOUNCEMENTS.flatMap(([pattern, confOf]) => {
    const match = pattern.exec(text);
    return match ? Object.entries(confOf(...match.slice(1))) : [];
  });
  const stated = isAdvice
    ? []
    : [
        ...[...text.matchAll(ASSIGNMENT)].map(([, key, value]) => [key, value]),
        ...[...text.matchAll(SUBMIT_FLAG)].map(([, process, name, value]) => [`spark.${process}.${name}`, value]),
      ];
  for (const [key, value] of [...announced, ...stated])
    if (isModelled(key) && !key.endsWith('JavaOptions') && acceptsSetting(key, value)) setup.conf[key] = value;
  setup.spark ??= Number(/Running Spark version ([1-4]\.\d)/.exec(text)?.[1]) || undefined;
  setup.manager ??= MANAGERS.find(([, sign]) => sign.test(text))?.[0];
  setup.isPython ||= /py4j|pyspark|api\.python|execution\.python|Python worker/.test(text) || undefined;
  setup.killsOnFullHeap ||= KILLS_ON_FULL_HEAP.test(text) || /-amzn-\d/.test(text) || undefined;
  setup.id ??= /\b(application_\d{13}_\d+|app-\d{14}-\d+)\b/.exec(text)?.[1];
}
