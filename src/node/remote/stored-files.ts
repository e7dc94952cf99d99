import { posix } from 'node:path';
import { LIMITS, refuseOver } from '../../input/limits.js';
import { byText } from '../../kernel/objects.js';
import type { StoreAddress, StoreName } from './address.js';
import { type Remote, RemoteError } from './remote-error.js';
import { asked, downloaded, pauseAfter } from './retries.js';
import type { Store, StoredFile } from './stores/store.js';

/** Each library is loaded only when an address needs it. */
const LIBRARIES: Readonly<Record<StoreName, () => Promise<{ openStore(address: StoreAddress): Promise<Store> }>>> = {
  s3: () => import('./stores/s3.js'),
  gcs: () => import('./stores/gcs.js'),
  azure: () => import('./stores/azure.js'),
  webhdfs: () => import('./stores/webhdfs.js'),
};

/** A download that keeps getting further is taken up again this often at most. */
const MAX_RESUMPTIONS = 20;

/** Finding credentials can take a second, so a thread opens each store once. */
const OPENED = new Map<string, Store>();

/** The file or the folder at an address in a store. */
export class StoredFiles {
  private readonly remote: Remote;

  private constructor(
    private readonly store: Store,
    private readonly key: string,
    url: string,
  ) {
    this.remote = { url, credentials: store.credentials };
  }

  static async at(url: string, address: StoreAddress): Promise<StoredFiles> {
    const id = `${address.scheme}://${address.authority}`;
    const store = OPENED.get(id) ?? (await (await LIBRARIES[address.store]()).openStore(address));
    OPENED.set(id, store);
    return new StoredFiles(store, address.key, url);
  }

  /** A file's path within the folder. It is empty for the file that the address itself names. */
  nameOf({ key }: StoredFile): string {
    return key.slice(this.key.length).replace(/^\//, '');
  }

  /** That one file, or else all under the folder, less those that are hidden or empty. */
  async list(): Promise<StoredFile[]> {
    const { key, remote, store } = this;
    const isFolder = key === '' || key.endsWith('/');
    let whyNoFile: RemoteError | undefined;
    try {
      const file = isFolder ? undefined : await asked(remote, (signal) => store.stat(key, signal));
      if (file && file.bytes > 0) return [file];
    } catch (error) {
      if (!(error instanceof RemoteError)) throw error;
      // A folder is no object, so it is missing, or refused to those who may read only what is in it.
      if (error.trouble === 'missing' || error.trouble === 'refused') whyNoFile = error;
      // S3 answers so for the first byte of an empty object, which may mark a folder.
      else if (error.trouble !== 'changed') throw error;
    }
    const files = await this.under(isFolder ? key : `${key}/`).catch((error: unknown) => {
      throw error instanceof RemoteError && error.trouble === 'refused' ? (whyNoFile ?? error) : error;
    });
    if (files.length === 0) throw whyNoFile ?? new RemoteError('missing', remote);
    return files;
  }

  /** Where the connection breaks, it goes on from there. */
  async *read(file: StoredFile, start: number, end: number): AsyncGenerator<Buffer> {
    const { remote, store } = this;
    let [offset, failures] = [start, 0];
    for (let resumptions = 0; offset < end; resumptions++) {
      try {
        for await (const chunk of downloaded(remote, (signal) => store.read(file, offset, end, signal))) {
          [offset, failures] = [offset + chunk.length, 0];
          if (offset > end) throw new RemoteError('changed', remote);
          yield chunk;
        }
        if (offset < end) throw new RemoteError('broken', remote);
      } catch (error) {
        await pauseAfter(error, resumptions < MAX_RESUMPTIONS ? ++failures : Infinity);
      }
    }
  }

  private async under(prefix: string): Promise<StoredFile[]> {
    const files: StoredFile[] = [];
    const cursors = new Set<string | undefined>([undefined]);
    for (const cursor of cursors) {
      const listing = await asked(this.remote, (signal) => this.store.list(prefix, cursor, signal));
      for (const file of listing.files) files.push(file);
      for (const next of listing.more) cursors.add(next);
      refuseOver(LIMITS.auditFiles, files.length + cursors.size, 'files in the folder', 'Name a folder below it.');
    }
    const isHidden = (name: string): boolean => /(^|\/)\./.test(name) || posix.basename(name).startsWith('appstatus_');
    return files.filter((file) => file.bytes > 0 && !isHidden(this.nameOf(file))).sort((a, b) => byText(a.key, b.key));
  }
}
