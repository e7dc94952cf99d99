import { explain, printedSetupOf } from '../analysis/explain/explain.js';
import { readIncident } from '../node/read-incident.js';
import { explainText, nextSteps } from '../output/explain-text.js';
import { jsonText } from '../output/json.js';
import { layoutRecord } from '../output/layout-text.js';
import type { EXPLAIN_FLAGS } from './command-flags.js';
import type { Given } from './flags.js';
import { whatIfFrom } from './overrides.js';
import { withProgress } from './progress.js';
import { styleOf } from './terminal.js';

export async function main(paths: string[], flags: Given<typeof EXPLAIN_FLAGS>): Promise<number> {
  const { applyTo, definitions } = await whatIfFrom(flags);
  const incident = await withProgress('Reading', () => readIncident(paths));
  const { spark, java, language, cluster, jvm, conf } = applyTo({ ...printedSetupOf(incident), stages: [] });
  const setup = { spark, java, language, cluster, jvm, conf };
  const explained = await explain(incident, { setup, isWhole: definitions.length > 0 });
  const { explanation, layout } = explained;
  process.stdout.write(
    flags.json
      ? jsonText({ ...explanation, layout: layout ? layoutRecord(layout) : null, next_steps: nextSteps(explained) })
      : explainText(explained, styleOf(process.stdout)),
  );
  return 0;
}
