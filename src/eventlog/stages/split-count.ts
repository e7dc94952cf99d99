import type { Settings } from '../../conf/settings.js';

export function fileSplitCount(files: number, bytes: number, settings: Settings, slots: number): number {
  const open = settings['spark.sql.files.openCostInBytes'];
  const least =
    settings['spark.sql.files.minPartitionNum'] ?? settings['spark.default.parallelism'] ?? Math.max(2, slots);
  const split = Math.min(settings['spark.sql.files.maxPartitionBytes'], Math.max(open, (bytes + files * open) / least));
  const rest = (bytes / files) % split;
  return (
    files * Math.floor(bytes / files / split) + Math.ceil(files / (Math.floor((split - rest) / (rest + open)) + 1))
  );
}
