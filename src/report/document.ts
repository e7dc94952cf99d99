/** What the build makes of src/report/page and src/report/worker. */
export interface PageAssets {
  script: string;
  /** SHA-256, in base64. */
  scriptHash: string;
  style: string;
  packedWorker: string;
}

/** By this a file is known as ours, and may be replaced. */
export const PAGE_SIGNATURE = '<!doctype html>\n<!-- A Spillway report -->\n';

/**
 * Users' text enters only packed, so nothing here needs escaping. A scenario that is too large to carry is ''.
 * The policy has the browser itself refuse any request, and any script but ours.
 */
export function pageDocument(assets: PageAssets, packedData: string, packedScenarios: string[]): string {
  const policy = `default-src 'none'; script-src 'sha256-${assets.scriptHash}'; worker-src blob:; style-src 'unsafe-inline'; img-src data:`;
  return `${PAGE_SIGNATURE}<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Spillway report</title>
<link rel="icon" href="data:,">
<style>${assets.style}</style>
</head>
<body>
<noscript>This report draws itself with JavaScript. Save it, and open it in a browser.</noscript>
<div id="page"></div>
<script type="text/plain" id="data">${packedData}</script>
<script type="text/plain" id="scenarios">${packedScenarios.join(',')}</script>
<script type="text/plain" id="worker">${assets.packedWorker}</script>
<script>${assets.script}</script>
</body>
</html>
`;
}
