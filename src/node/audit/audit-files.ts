import { join } from 'node:path';
import * as z from 'zod';
import { type Audit, auditOf, auditSchema } from '../../analysis/audit/results.js';
import { InputError } from '../../input/input-error.js';
import { LIMITS } from '../../input/limits.js';
import { AUDIT_CSV, auditMarkdown, auditRow } from '../../output/audit-text.js';
import { jsonText } from '../../output/json.js';
import { MARKDOWN_SIGNATURE } from '../../output/markdown.js';
import { CsvFile } from '../csv-file.js';
import { isFolder, readText } from '../files.js';
import { stageAuditReport } from '../report.js';
import type { StagedFiles } from '../staged-files.js';
import { noLogs } from './reason.js';
import { compareSources } from './shard-source.js';

const JSON_NAME = 'audit.json';
const JSON_SIGNATURE = '{\n  "jobs": ';
const MERGE_HINT = 'Name the folder that each shard wrote, or the audit.json in it.';

/** An audit, with each job's scenario as a page carries it. That is '' where there is none. */
export interface PackedAudit {
  audit: Audit;
  packedModelOf(name: string): string;
}

/** Claims an audit's files. The function that it returns writes them. */
export function stageAuditFiles(files: StagedFiles): (packed: PackedAudit) => void {
  const table = new CsvFile(files, AUDIT_CSV);
  const writeMarkdown = files.create('audit.md', MARKDOWN_SIGNATURE);
  const writeReport = stageAuditReport(files);
  const writeJson = files.create(JSON_NAME, JSON_SIGNATURE);
  return ({ audit, packedModelOf }: PackedAudit): void => {
    table.end(audit.jobs.map(auditRow));
    writeMarkdown(auditMarkdown(audit, Date.now()));
    const models = writeReport(audit, packedModelOf);
    // The merged page needs the scenarios that this one carries.
    writeJson(jsonText(audit.shard ? { ...audit, models } : audit));
  };
}

const shardSchema = auditSchema.required({ shard: true }).extend({
  // They go into the page as they are, so they may hold nothing but base64.
  models: z.array(z.base64()).default([]),
});
type ShardFile = z.output<typeof shardSchema>;

async function readShard(path: string): Promise<ShardFile> {
  const file = (await isFolder(path)) ? join(path, JSON_NAME) : path;
  const text = await readText(file, undefined, LIMITS.importBytes);
  try {
    return shardSchema.parse(JSON.parse(text));
  } catch {
    throw new InputError('This is not what `audit --shard` writes.', MERGE_HINT, { file });
  }
}

/** A merged audit that lacked a shard would pass for one in which those jobs are fine. */
function refuseGaps(shards: ShardFile[], paths: string[]): void {
  const { count } = shards[0].shard;
  const seen = new Set<number>();
  for (const [position, { shard }] of shards.entries()) {
    const at = { file: paths[position] };
    if (shard.count !== count)
      throw new InputError(`This is one of ${shard.count} shards, and the first is one of ${count}.`, MERGE_HINT, at);
    if (seen.has(shard.index)) throw new InputError(`Shard ${shard.index} is given twice.`, 'Keep one of them.', at);
    seen.add(shard.index);
  }
  for (let index = 1; index <= count; index++)
    if (!seen.has(index)) throw new InputError(`Shard ${index} of ${count} is missing.`, MERGE_HINT);
}

/** The audit that the shards make up together. */
export async function mergeShards(paths: string[]): Promise<PackedAudit> {
  const shards: ShardFile[] = [];
  for (const path of paths) shards.push(await readShard(path));
  refuseGaps(shards, paths);
  const changes = compareSources(
    shards.map(({ source }) => source),
    paths,
  );
  const [jobs, skipped] = [shards.flatMap((shard) => shard.jobs), shards.flatMap((shard) => shard.skipped)];
  if (jobs.length === 0) throw noLogs(skipped, undefined);
  const models = new Map(shards.flatMap((shard) => shard.jobs.map(({ name }, index) => [name, shard.models[index]])));
  return {
    audit: auditOf(jobs, [...skipped, ...changes], shards[0].source?.keep_names ?? false),
    packedModelOf: (name) => models.get(name) ?? '',
  };
}
