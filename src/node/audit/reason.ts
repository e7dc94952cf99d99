import { InputError } from '../../input/input-error.js';

/** One odd log must not end the audit of thousands, so even a fault of ours becomes a sentence. */
export function reasonOf(error: unknown): string {
  if (error instanceof InputError) return [error.message, error.hint ?? ''].join(' ').trim();
  return `Spillway itself failed on this. Please report it: ${error}`;
}
