import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '../../input/input-error.js';

/** The schemes of each store, as Hadoop and the platform's own tools write them. */
export const STORES = {
  s3: ['s3', 's3a', 's3n'],
  gcs: ['gs'],
  azure: ['abfss', 'abfs', 'wasbs', 'wasb'],
  webhdfs: ['webhdfs', 'swebhdfs'],
};
export type StoreName = keyof typeof STORES;

export interface StoreAddress {
  store: StoreName;
  scheme: string;
  /** A bucket, CONTAINER@ACCOUNT.DOMAIN, or a NameNode. */
  authority: string;
  /** As it is written, without a slash in front. Stores do not escape their keys. */
  key: string;
}

export interface ServerAddress {
  root: string;
  application?: string;
  attempt?: string;
}

/** In a history, stands for the server that the log itself is on. No path can be spelled so. */
export const OWN_SERVER = '\0';

const URL_PARTS = /^([a-z][a-z\d+.-]+):\/\/([^/]*)\/*(.*)$/is;
const UI_TAB =
  /(\/history\/[^/]+(?:\/\d+)?)\/(jobs|stages|storage|environment|executors|SQL|streaming|StreamingQuery|connect|sqlserver)(\/(?!history\/)[^/]*)*$/;
const SCHEMES_HINT =
  "Name a History Server's http(s):// address, or use s3://, gs://, abfss://, webhdfs:// or file://.";

export function isUrl(path: string): boolean {
  return URL_PARTS.test(path);
}

/** The address is not repeated, as it holds a secret. */
function credentialsRefusal(): InputError {
  return new InputError(
    'An address has credentials in it, which would end up in results and in the logs of CI.',
    'Leave them out, and give them in the environment, as docs/reference/logs.md describes for each kind of address.',
  );
}

/** Without what only the browser needs: a tab, a query or a fragment. A link to Download stands for its application. */
function serverUrlOf(written: string): string {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (url ? url.username || url.password : written.includes('@')) throw credentialsRefusal();
  if (!url) throw new InputError('An http(s):// address has no valid host or port.', 'Copy it from the browser again.');
  const path = url.pathname
    .replace(/\/+$/, '')
    .replace(/\/api\/v1\/applications(\/[^/]+(?:\/\d+)?)(\/.*)?$/, '/history$1')
    .replace(/\/api\/v1(\/applications)?$/, '')
    .replace(UI_TAB, '$1');
  return url.origin + path;
}

/** What a user wrote, in the form that results may show: a path, or a URL that holds no secret. */
export function addressOf(written: string): string {
  if (/^file:\//i.test(written)) {
    try {
      return fileURLToPath(written);
    } catch {
      throw new InputError(
        'A file:// address names no file on this machine.',
        'Write it with three slashes, as in file:///var/log/spark.',
      );
    }
  }
  if (!isUrl(written)) return written;
  if (/^https?:/i.test(written)) return serverUrlOf(written);
  // A secret key may have a slash in it.
  if (/^[^/]+\/\/[^/:]*:(?!\d+(\/|$))[^@]*@|\?.*=/s.test(written)) throw credentialsRefusal();
  const [, scheme, authority] = URL_PARTS.exec(written) ?? [];
  const at = { file: written };
  if (!storeAddressOf(written)) {
    const hint = /^hdfs$/i.test(scheme)
      ? "Write webhdfs:// with the port of the NameNode's web page, which is usually 9870."
      : SCHEMES_HINT;
    throw new InputError(`Spillway does not read ${scheme}:// addresses.`, hint, at);
  }
  if (authority.includes('@') && storeAddressOf(written)?.store !== 'azure') throw credentialsRefusal();
  if (authority === '') throw new InputError('This address names no bucket or host.', SCHEMES_HINT, at);
  return written;
}

export function storeAddressOf(url: string): StoreAddress | undefined {
  const [, written = '', authority, key] = URL_PARTS.exec(url) ?? [];
  const scheme = written.toLowerCase();
  const store = (Object.keys(STORES) as StoreName[]).find((name) => STORES[name].includes(scheme));
  return store && { store, scheme, authority, key };
}

export function serverAddressOf(url: string): ServerAddress | undefined {
  if (!/^https?:\/\//.test(url)) return undefined;
  const [, root = url, application, attempt] = /^(.*\/\/.*)\/history\/([^/]+)(?:\/(\d+))?$/.exec(url) ?? [];
  return { root, application, attempt };
}

/** What a log is called: its file's name, which on a server is the application's id with its attempt. */
export function logNameOf(path: string): string {
  const { application, attempt } = serverAddressOf(path) ?? {};
  return application ? [application, attempt].filter(Boolean).join('_') : basename(path);
}

/** Whether the URL is one of these or lies below one. */
export function isUnder(url: string, allowed: string[]): boolean {
  const leadsUp = url.split('/').includes('..');
  return !leadsUp && allowed.some((one) => `${url}/`.startsWith(addressOf(one).replace(/\/*$/, '/')));
}
