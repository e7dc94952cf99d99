import type { PageData } from '../data.js';
import { decompress } from '../decompress.js';

const textOf = (id: string): string => document.getElementById(id)?.textContent ?? '';

export async function pageData(): Promise<PageData> {
  return JSON.parse(await decompress(textOf('data')));
}

let scenarios: string[] | undefined;

/** '' where it was too large to carry. */
export function packedScenario(index: number): string {
  scenarios ??= textOf('scenarios').split(',');
  return scenarios[index];
}

let workerAddress: Promise<string> | undefined;

export function workerUrl(): Promise<string> {
  workerAddress ??= decompress(textOf('worker')).then((code) =>
    URL.createObjectURL(new Blob([code], { type: 'text/javascript' })),
  );
  return workerAddress;
}
