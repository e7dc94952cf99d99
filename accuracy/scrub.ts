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

const DAY_MS = 86_400_000;

/** Moves each time in a log that was just recorded, so that runs of one afternoon stand for a run each night. */
export function postdate(log: string, days: number): string {
  const isTime = (ms: number): boolean => Math.abs(ms - Date.now()) < DAY_MS;
  return log.replace(/\b\d{13}\b/g, (digits) =>
    isTime(Number(digits)) ? String(Number(digits) + days * DAY_MS) : digits,
  );
}
