import { type ChildProcess, fork } from 'node:child_process';

// A new process spends most of a short command on loading and compiling, so the tests of one worker share a process.
let child: ChildProcess | undefined;
let latest: Promise<unknown> = Promise.resolve();

const NO_ANSWER = { stdout: '', stderr: '', status: null, signal: null };

function runNow(args: string[], folder: string, signal: AbortSignal, today?: string) {
  if (!child?.connected || child.killed)
    child = fork(new URL('warm-process.js', import.meta.url), {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
  const running = child;
  return new Promise((resolve) => {
    const stop = () => running.kill('SIGKILL');
    const died = (status, signal) => finish({ ...NO_ANSWER, status, signal });
    function finish(result) {
      signal.removeEventListener('abort', stop);
      running.off('message', finish).off('close', died);
      resolve(result);
    }
    signal.addEventListener('abort', stop);
    running.on('message', finish).on('close', died).send({ args, folder, today });
  });
}

/** Commands take turns. `signal` ends one that outlives its test, so that the next test does not wait for it. */
export function runWarm(args: string[], folder: string, signal: AbortSignal, today?: string) {
  latest = latest.then(() => (signal.aborted ? NO_ANSWER : runNow(args, folder, signal, today)));
  return latest;
}
