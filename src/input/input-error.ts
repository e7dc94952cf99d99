/** Where in a user's file a mistake stands. Lines and columns count from 1. */
export interface SourcePosition {
  file: string;
  line?: number;
  column?: number;
  /** The line itself. */
  text?: string;
}

/** A mistake in what the user gave us. The command line prints it without a stack trace and exits with 2. */
export class InputError extends Error {
  override readonly name = 'InputError';

  constructor(
    message: string,
    /** How to mend it. */
    readonly hint?: string,
    readonly position?: SourcePosition,
  ) {
    super(message);
  }
}
