import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { warn } from './terminal.js';

/** Hands the page to the user's browser. The command has done its work, so a failure is only a warning. */
export async function showReport(path: string): Promise<void> {
  const address = pathToFileURL(resolve(path)).href;
  const { default: open } = await import('open');
  const giveUp = (): void => warn(`No browser could be started. Open ${address} yourself.`);
  await open(address).then((opener) => opener.on('error', giveUp), giveUp);
}
