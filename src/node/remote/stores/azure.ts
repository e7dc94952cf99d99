import { addAbortSignal, type Readable } from 'node:stream';
import {
  AnonymousCredential,
  BlobServiceClient,
  type ContainerListBlobFlatSegmentResponse,
  StorageSharedKeyCredential,
} from '@azure/storage-blob';
import { InputError } from '../../../input/input-error.js';
import type { StoreAddress } from '../address.js';
import { BadAnswer } from '../remote-error.js';
import type { Store } from './store.js';

const OPTIONS = { retryOptions: { maxTries: 1 } };

/** In the order of the `az` command. A secret that names another account is not sent to this one. */
async function serviceOf(account: string, url: string): Promise<BlobServiceClient> {
  const { AZURE_STORAGE_CONNECTION_STRING: connection, AZURE_STORAGE_ACCOUNT: named = account } = process.env;
  const { AZURE_STORAGE_KEY: key, AZURE_STORAGE_SAS_TOKEN: signature } =
    named === account ? process.env : ({} as NodeJS.ProcessEnv);
  const connected = connection ? connectedBy(connection.trim()) : undefined;
  if (connected?.accountName === account) return connected;
  if (key) return new BlobServiceClient(url, new StorageSharedKeyCredential(account, key.trim()), OPTIONS);
  if (signature)
    return new BlobServiceClient(`${url}?${signature.trim().replace(/^\?/, '')}`, new AnonymousCredential(), OPTIONS);
  const { DefaultAzureCredential } = await import('@azure/identity');
  return new BlobServiceClient(url, new DefaultAzureCredential(), OPTIONS);
}

function connectedBy(connection: string): BlobServiceClient {
  try {
    return BlobServiceClient.fromConnectionString(connection, OPTIONS);
  } catch {
    throw new InputError(
      'AZURE_STORAGE_CONNECTION_STRING is not a connection string.',
      'Set it to what `az storage account show-connection-string` prints, or unset it.',
    );
  }
}

/** A Data Lake account also answers at its blob endpoint. */
export async function openStore({ authority, scheme }: StoreAddress): Promise<Store> {
  const [, name, account, domain] = /^([\w$-]+)@([a-z\d]+)\.(?:dfs|blob)\.([a-z\d.-]+)$/i.exec(authority) ?? [];
  if (!name)
    throw new InputError(
      'This is no address of an Azure container.',
      `Write ${scheme}://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH.`,
      {
        file: `${scheme}://${authority}`,
      },
    );
  const service = await serviceOf(account, `https://${account}.blob.${domain}`);
  const container = service.getContainerClient(name);
  // Azure refuses an old signature as it does a wrong one, but a signature says itself when it ends.
  const refuseExpired = (): void => {
    if (Date.parse(new URL(service.url).searchParams.get('se') ?? '') < Date.now()) throw new BadAnswer(403, 'expired');
  };
  return {
    credentials:
      'Azure takes those of `az login`, or AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN.',
    async stat(key, abortSignal) {
      refuseExpired();
      const {
        contentLength = 0,
        lastModified,
        etag = '',
      } = await container.getBlobClient(key).getProperties({ abortSignal });
      return { key, bytes: contentLength, modifiedMs: Number(lastModified), version: etag };
    },
    async list(prefix, continuationToken, abortSignal) {
      refuseExpired();
      const pages = container.listBlobsFlat({ prefix, abortSignal }).byPage({ continuationToken });
      const page: ContainerListBlobFlatSegmentResponse = (await pages.next()).value;
      const files = page.segment.blobItems.map(
        ({ name: key, properties: { contentLength = 0, lastModified, etag } }) => ({
          key,
          bytes: contentLength,
          modifiedMs: Number(lastModified),
          version: etag,
        }),
      );
      return { files, more: page.continuationToken ? [page.continuationToken] : [] };
    },
    async read({ key, version }, start, end, abortSignal) {
      refuseExpired();
      const options = { abortSignal, conditions: { ifMatch: version }, maxRetryRequests: 0 };
      const { readableStreamBody } = await container.getBlobClient(key).download(start, end - start, options);
      return addAbortSignal(abortSignal, readableStreamBody as Readable);
    },
  };
}
