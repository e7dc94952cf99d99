import { DEFAULT_SIZE } from '../../src/node/cache/open.js';
import { STORES, type StoreName } from '../../src/node/remote/address.js';
import { DEFAULT_TIMEOUT } from '../../src/node/remote/retries.js';
import { codeList, type Slots, table } from './markdown.js';

const ADDRESSES: Readonly<Record<StoreName, [rest: string, credentials: string]>> = {
  s3: [
    'BUCKET/PATH',
    "Those of the AWS command line. For a compatible store, set `AWS_ENDPOINT_URL` or the profile's `endpoint_url`.",
  ],
  gcs: ['BUCKET/PATH', "Google's application default credentials, such as `GOOGLE_APPLICATION_CREDENTIALS`."],
  azure: [
    'CONTAINER@ACCOUNT.dfs.core.windows.net/PATH',
    '`AZURE_STORAGE_CONNECTION_STRING`, `AZURE_STORAGE_KEY` or `AZURE_STORAGE_SAS_TOKEN`, unless they are of another account. Otherwise `az login`, a service principal or a managed identity.',
  ],
  webhdfs: [
    'NAMENODE:PORT/PATH',
    'The user in `HADOOP_USER_NAME`, or a delegation token in `SPILLWAY_WEBHDFS_TOKEN`. Kerberos tickets are not used.',
  ],
};

export function logs(): Slots {
  const ofStores = Object.entries(ADDRESSES).map(([store, [rest, credentials]]) => [
    codeList(STORES[store as StoreName].map((scheme, at) => `${scheme}://${at === 0 ? rest : ''}`)),
    credentials,
  ]);
  const ofServer = [
    'A History Server, by `http://` or `https://`',
    'A bearer token in `SPILLWAY_HISTORY_TOKEN`, or `SPILLWAY_HISTORY_USER` with `SPILLWAY_HISTORY_PASSWORD`.',
  ];
  return {
    addresses: table(['Address', 'Credentials'], [ofServer, ...ofStores, ['`file:///PATH`', 'None.']]),
    cacheSize: DEFAULT_SIZE,
    timeout: DEFAULT_TIMEOUT,
  };
}
