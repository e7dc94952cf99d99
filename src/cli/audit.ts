import { join } from 'node:path';
import type { Shard } from '../analysis/sweep/shard.js';
import { InputError } from '../input/input-error.js';
import { mergeShards, stageAuditFiles } from '../node/audit/audit-files.js';
import { auditFolder, type FolderAudit } from '../node/audit/audit-folder.js';
import { openCache } from '../node/cache/open.js';
import { isFolder } from '../node/files.js';
import { isUrl } from '../node/remote/address.js';
import { StagedFiles } from '../node/staged-files.js';
import { Workers } from '../node/workers.js';
import { auditText } from '../output/audit-text.js';
import { jsonText } from '../output/json.js';
import { printable } from '../output/text.js';
import { counted, formatCount } from '../quantities/format.js';
import type { AUDIT_FLAGS } from './command-flags.js';
import { jobsFlag, shardFlag, sinceFlag } from './flag-values.js';
import type { Given } from './flags.js';
import { showReport } from './open.js';
import { withProgress } from './progress.js';
import { resultsFolder } from './results-folder.js';
import { styleOf, warn } from './terminal.js';
import { limitHeapGrowth } from './v8-flags.js';

type AuditFlags = Given<typeof AUDIT_FLAGS>;

const STEP_WORDS = { logs: 'files read', jobs: 'jobs simulated' };

async function checkOperands(operands: string[], flags: AuditFlags): Promise<void> {
  if (flags.merge) {
    const other = (['shard', 'cache', 'jobs', 'keep-names', 'since'] as const).find(
      (name) => flags[name] !== undefined,
    );
    if (other) throw new InputError(`--merge reads no logs, so it takes no --${other}.`, 'Remove one of the two.');
  } else if (operands.length > 1) {
    const hint = "Name the folder above them. To put shards' results together, add --merge.";
    throw new InputError(`audit takes one FOLDER, and "${operands[1]}" is one too many.`, hint);
  } else if (!isUrl(operands[0]) && !(await isFolder(operands[0]))) {
    const hint = 'Name a folder of event logs. `spillway tune` takes a single one.';
    throw new InputError('There is no folder of this name.', hint, { file: operands[0] });
  }
}

function audited(folder: string, out: string, shard: Shard | undefined, flags: AuditFlags): Promise<FolderAudit> {
  limitHeapGrowth(20);
  if (flags.cache !== undefined && !openCache(flags.cache)?.isWritable)
    warn(
      `Nothing new is cached, as ${flags.cache} cannot be written, is another user's, or has no room under SPILLWAY_CACHE_SIZE.`,
    );
  return Workers.with(jobsFlag(flags.jobs), (workers) =>
    withProgress('Auditing', (show) =>
      auditFolder(folder, {
        workers,
        out,
        shard,
        cache: flags.cache,
        keepNames: flags['keep-names'],
        since: sinceFlag(flags.since),
        onProgress: (step, done, total) => show(`${formatCount(done)} of ${formatCount(total)} ${STEP_WORDS[step]}`),
      }),
    ),
  );
}

export async function main(operands: string[], flags: AuditFlags): Promise<number> {
  const shard = shardFlag(flags.shard);
  await checkOperands(operands, flags);
  const name = shard ? `audit-${shard.index}-of-${shard.count}` : 'audit';
  const out = resultsFolder(flags.out, { name, paths: operands });
  const { audit, readCount } = await StagedFiles.write(out, async (files) => {
    const write = stageAuditFiles(files);
    const packed = flags.merge
      ? { ...(await mergeShards(operands)), readCount: 0 }
      : await audited(operands[0], out, shard, flags);
    write(packed);
    return packed;
  });
  if (flags.json) process.stdout.write(jsonText(audit));
  else {
    process.stdout.write(auditText(audit, styleOf(process.stdout), Date.now()));
    const read = flags.merge ? '' : `Read ${counted(readCount, 'new log')}. `;
    process.stderr.write(`\n${read}Wrote audit.csv, audit.md, audit.json and report.html to ${printable(out)}\n`);
  }
  if (flags.open) await showReport(join(out, 'report.html'));
  return 0;
}
