import { InputError } from '../../src/input/input-error.js';

/** The InputError that `action` throws. */
export function refusal(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
  throw new Error('It was accepted.');
}

export function wordsOf(error) {
  return `${error.message} ${error.hint ?? ''}`;
}
