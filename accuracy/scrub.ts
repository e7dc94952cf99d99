/** Drops from an event log what describes the recording machine and not the job. */
export function scrub(log: string, folders: string[]): string {
  const text = log
    .split('\n')
    .map((line) => (line.startsWith('{"Event":"SparkListenerEnvironmentUpdate"') ? scrubEnvironment(line) : line))
    .join('\n');
  const longestFirst = folders.toSorted((a, b) => b.length - a.length);
  return longestFirst.reduce((scrubbed, folder) => scrubbed.replaceAll(folder, '/job'), text);
}

function scrubEnvironment(line: string): string {
  const event = JSON.parse(line);
  for (const section of ['Hadoop Properties', 'System Properties', 'Classpath Entries']) event[section] = {};
  delete event['JVM Information']['Java Home'];
  return JSON.stringify(event);
}
