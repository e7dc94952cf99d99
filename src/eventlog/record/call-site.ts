import { picked } from '../../kernel/objects.js';

/** The platform's own code, which Spark takes for the caller's when it runs a job for Python or on another thread. */
const PLATFORM_CLASS =
  /^(org\.apache\.(spark|livy|zeppelin|iceberg|hudi|hadoop)|java|jdk|sun|scala|py4j|sparklyr|io\.(delta|grpc|netty)|org\.sparkproject|com\.(databricks|amazonaws|google))\./;
const FRAME = /^(?:\S*\/)?([\w$.]+)\.([^.(]+)\(([^():]+):(\d+)\)$/;
const SHORT_FORM = /^(\S+) at (\D.*):(-?\d+)$/;
const JVM_SOURCE = /\.(java|scala|kt)$/;

/** The first line of the job's own code in a stack, as "collect at Job.scala:12", named after the method that it calls. */
export function callSiteInStack(stack: string): string | undefined {
  let called = '';
  for (const line of stack.split('\n')) {
    const [, owner, method, file, number] = FRAME.exec(line.trim()) ?? [];
    if (owner === undefined) continue;
    if (!PLATFORM_CLASS.test(owner)) return called ? `${called} at ${file}:${number}` : undefined;
    called = method;
  }
  return undefined;
}

/** The files of the job's own code in a stack that passes through MLlib or GraphX. Undefined for any other stack. */
export function filesAboveLibrary(stack: string): string[] | undefined {
  if (!/^(\S*\/)?org\.apache\.spark\.(ml|mllib|graphx)\./m.test(stack)) return undefined;
  return picked(stack.split('\n'), (line) => {
    const [, owner, , file] = FRAME.exec(line.trim()) ?? [];
    return owner === undefined || PLATFORM_CLASS.test(owner) ? undefined : file;
  });
}

/** The file of a call site in Spark's short form, such as "collect at Job.scala:12". Undefined for any other text. */
export function fileOf(text: string): string | undefined {
  return SHORT_FORM.exec(text)?.[2];
}

/** Python and R name their caller themselves, so theirs is the job's. Of the JVM's files, only a stack can tell. */
export function isOwnCallSite(text: string, ownFiles: ReadonlySet<string>): boolean {
  const [, , file, line] = SHORT_FORM.exec(text) ?? [];
  return Number(line) > 0 && (!JVM_SOURCE.test(file) || ownFiles.has(file));
}
