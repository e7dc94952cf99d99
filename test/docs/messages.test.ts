import { expect, test } from 'vitest';
import { MESSAGES } from '../../src/errors/messages.js';
import { capitalized } from '../../src/quantities/format.js';

const code = (text) => `\`${text}\``;
const kindsOf = ({ kind, otherKind }) => [kind, otherKind].filter(Boolean).map(code).join(' or ');

function table(isListed, hasKinds = true) {
  const rows = MESSAGES.filter(isListed).map((message) => [
    message.says.map(code).join(', '),
    code(message.name),
    ...(hasKinds ? [kindsOf(message)] : []),
    `${capitalized(message.meaning)}. ${message.advice ?? ''}`.trim(),
  ]);
  const head = ['The text says', '`name`', ...(hasKinds ? ['`failure`'] : []), 'It means'];
  const widths = head.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  return [head, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}

// The page is a snapshot of our own table. `npx vitest run test/docs/messages.test.ts -u` writes it again.
test('messages.md is the table of messages', async () => {
  await expect(`# Messages

[\`explain\`](failures.md#explain) and the importer know these messages. [Errors](errors.md) has the causes and cures of each
\`failure\`. This page is written from [\`src/errors/messages.ts\`](../src/errors/messages.ts).

## Memory ran out

${table(({ role, kind }) => role === 'cause' && kind)}

In the driver's own log, a full heap or a killed container is a \`driver_oom\`.

## A process ended

These say how a process ended, and its own log may say why.

${table(({ role }) => role === 'exit')}

## Consequences and warnings

These count only where the text has no cause. A \`failure\` here is the usual one.

${table(({ role }) => role === 'effect' || role === 'warning')}

## Other causes

${table(({ role, kind }) => role === 'cause' && !kind, false)}
`).toMatchFileSnapshot('../../docs/messages.md');
});
