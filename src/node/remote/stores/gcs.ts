import { addAbortSignal } from 'node:stream';
import { type FileMetadata, type GetFilesOptions, Storage } from '@google-cloud/storage';
import type { StoreAddress } from '../address.js';
import type { Store, StoredFile } from './store.js';

function fileOf({ name = '', size, updated = '', generation = '' }: FileMetadata): StoredFile {
  return { key: name, bytes: Number(size), modifiedMs: Date.parse(updated), version: String(generation) };
}

export async function openStore({ authority }: StoreAddress): Promise<Store> {
  // Reading needs no project, and without one the library would go looking for it.
  const bucket = new Storage({ projectId: '-', retryOptions: { autoRetry: false } }).bucket(authority);
  return {
    credentials:
      'Cloud Storage takes those of `gcloud auth application-default login`, or GOOGLE_APPLICATION_CREDENTIALS.',
    stat: async (key) => fileOf((await bucket.file(key).getMetadata())[0]),
    async list(prefix, pageToken) {
      const [files, next] = await bucket.getFiles({ prefix, pageToken, autoPaginate: false });
      const cursor = (next as GetFilesOptions | null)?.pageToken;
      return { files: files.map(({ metadata }) => fileOf(metadata)), more: cursor ? [cursor] : [] };
    },
    async read({ key, version }, start, end, signal) {
      const stream = bucket
        .file(key, { generation: version })
        .createReadStream({ start, end: end - 1, decompress: false });
      return addAbortSignal(signal, stream);
    },
  };
}
