import { userInfo } from 'node:os';
import * as z from 'zod';
import type { Chunks } from '../../logs/byte-reader.js';
import type { StoreAddress } from '../address.js';
import { httpGet, jsonOf } from '../http.js';
import { BadAnswer } from '../remote-error.js';
import type { Store, StoredFile } from './store.js';

const CREDENTIALS =
  'WebHDFS takes the user in HADOOP_USER_NAME, or under Kerberos a delegation token in SPILLWAY_WEBHDFS_TOKEN.';
/** Those of Hadoop 3's NameNode. */
const PORTS = { http: 9870, https: 9871 };

const statusSchema = z.object({
  pathSuffix: z.string(),
  type: z.string(),
  length: z.number(),
  modificationTime: z.number(),
});

function fileOf(key: string, { length, modificationTime: ms }: z.output<typeof statusSchema>): StoredFile {
  return { key, bytes: length, modifiedMs: ms, version: String(ms) };
}

/** Hadoop publishes no library for Node, and reading takes only these three requests. */
export async function openStore({ scheme, authority }: StoreAddress): Promise<Store> {
  const protocol = scheme === 'swebhdfs' ? 'https' : 'http';
  const origin = `${protocol}://${/:\d+$/.test(authority) ? authority : `${authority}:${PORTS[protocol]}`}`;
  const remote = { url: `${scheme}://${authority}`, credentials: CREDENTIALS };
  const token = process.env.SPILLWAY_WEBHDFS_TOKEN?.trim();
  const identity: Record<string, string> = token
    ? { delegation: token }
    : { 'user.name': process.env.HADOOP_USER_NAME || userInfo().username };
  const get = (key: string, fields: Record<string, string>, signal: AbortSignal): Promise<Chunks> => {
    const url = `${origin}/webhdfs/v1/${key.split('/').map(encodeURIComponent).join('/')}`;
    return httpGet(`${url}?${new URLSearchParams({ ...fields, ...identity })}`, {
      remote,
      signal,
      mayLeaveHost: fields.op === 'OPEN',
    });
  };
  const json = async <Schema extends z.ZodType>(key: string, op: string, schema: Schema, signal: AbortSignal) => {
    const { data } = schema.safeParse(await jsonOf(await get(key, { op }, signal), remote));
    if (!data) throw new BadAnswer(404);
    return data;
  };
  return {
    credentials: CREDENTIALS,
    stat: async (key, signal) =>
      fileOf(key, (await json(key, 'GETFILESTATUS', z.object({ FileStatus: statusSchema }), signal)).FileStatus),
    async list(prefix, folder = prefix, signal) {
      const schema = z.object({ FileStatuses: z.object({ FileStatus: z.array(statusSchema) }) });
      const entries = (await json(folder, 'LISTSTATUS', schema, signal)).FileStatuses.FileStatus.filter(
        (one) => one.pathSuffix,
      );
      return {
        files: entries.filter(({ type }) => type === 'FILE').map((one) => fileOf(folder + one.pathSuffix, one)),
        more: entries.filter(({ type }) => type === 'DIRECTORY').map((one) => `${folder}${one.pathSuffix}/`),
      };
    },
    // A file only grows, so its first bytes are the same in any version.
    read: ({ key }, start, end, signal) =>
      get(key, { op: 'OPEN', offset: String(start), length: String(end - start) }, signal),
  };
}
