// Runs one command line after another through the built command, and answers with what each printed.
import { main } from '../../dist/cli.js';

// Each command adds its own listener for errors.
for (const stream of [process.stdout, process.stderr]) stream.setMaxListeners(0);

const clock = Date.now;

process.on('message', async ({ args, folder, today }) => {
  const shiftMs = today ? Date.parse(today) - clock() : 0;
  Date.now = () => clock() + shiftMs;
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    process[name].write = (text) => {
      output[name] += text;
      return true;
    };
  }
  process.chdir(folder);
  const status = await main(args);
  process.chdir(import.meta.dirname);
  process.send({ ...output, status, signal: null });
});
