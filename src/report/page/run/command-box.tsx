import type { VNode } from 'preact';
import { HIDDEN } from '../../../conf/quotable.js';
import { commandParts, INPUT_PLACEHOLDER, type RunCommand } from '../../command.js';
import { Breakable } from '../parts/basics.js';

function noteOf({ input }: RunCommand, parts: string[]): string {
  return [
    'This command gives the same figures, in the folder where the page was made.',
    input === undefined && `Put the job's log or scenario in place of ${INPUT_PLACEHOLDER}.`,
    /^(-|\/dev\/.*)$/.test(input ?? '') && 'The input came through a pipe, so pipe it in again.',
    parts.some((part) => part.includes(HIDDEN)) &&
      `${HIDDEN} stands for a value that may be a secret. Spillway does not need it, but Spark does.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** It is one line of text, so that a selection of it runs too. */
export function CommandBox({ command }: { command: RunCommand }): VNode {
  const parts = commandParts(command);
  return (
    <>
      <div class="flags">
        <pre>
          {parts.map((part, index) => [
            index > 0 && ' ',
            <span key={part}>
              <Breakable text={part} />
            </span>,
          ])}
        </pre>
      </div>
      <p class="note muted">{noteOf(command, parts)}</p>
    </>
  );
}
