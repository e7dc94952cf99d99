import { gunzipSync } from 'node:zlib';

/** The packed blocks of a report.html, and all its text with them unpacked. */
export function unpackPage(html) {
  const blocksOf = (id) =>
    new RegExp(`id="${id}">([^<]*)<`)
      .exec(html)[1]
      .split(',')
      .map((packed) => (packed === '' ? 'null' : gunzipSync(Buffer.from(packed, 'base64')).toString()));
  const [data] = blocksOf('data');
  const scenarios = blocksOf('scenarios');
  return {
    data: JSON.parse(data),
    scenarios: scenarios.map((text) => JSON.parse(text)),
    text: [html, data, ...scenarios].join('\n'),
  };
}
