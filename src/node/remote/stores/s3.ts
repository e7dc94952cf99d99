import { addAbortSignal, type Readable } from 'node:stream';
import { GetObjectCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import type { StoreAddress } from '../address.js';
import type { Store } from './store.js';

/** S3 answers from here for any bucket, and names the bucket's own region. */
const DEFAULT_REGION = 'us-east-1';

export async function openStore({ authority: Bucket }: StoreAddress): Promise<Store> {
  // The notice is about the SDK's later releases, which is nothing that a user can act on.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const { config } = new S3Client({});
  const client = new S3Client({
    region: await config.region().catch(() => DEFAULT_REGION),
    followRegionRedirects: true,
    // As in the AWS command line, a bucket at another endpoint is part of the path.
    forcePathStyle: (await config.serviceConfiguredEndpoint?.()) !== undefined,
    responseChecksumValidation: 'WHEN_REQUIRED',
    maxAttempts: 1,
  });
  return {
    credentials: 'S3 takes those of the AWS command line, such as AWS_PROFILE or AWS_ACCESS_KEY_ID.',
    async stat(key, abortSignal) {
      // The refusal of a HEAD request does not say why.
      const found = await client.send(new GetObjectCommand({ Bucket, Key: key, Range: 'bytes=0-0' }), { abortSignal });
      await found.Body?.transformToByteArray();
      const bytes = Number(found.ContentRange?.split('/')[1] ?? found.ContentLength);
      return { key, bytes, modifiedMs: Number(found.LastModified), version: found.ETag ?? '' };
    },
    async list(Prefix, ContinuationToken, abortSignal) {
      const page = await client.send(new ListObjectsV2Command({ Bucket, Prefix, ContinuationToken }), { abortSignal });
      const files = (page.Contents ?? []).map(({ Key = '', Size = 0, LastModified, ETag = '' }) => ({
        key: Key,
        bytes: Size,
        modifiedMs: Number(LastModified),
        version: ETag,
      }));
      return { files, more: page.NextContinuationToken ? [page.NextContinuationToken] : [] };
    },
    async read({ key: Key, version }, start, end, abortSignal) {
      const command = new GetObjectCommand({
        Bucket,
        Key,
        Range: `bytes=${start}-${end - 1}`,
        IfMatch: version || undefined,
      });
      return addAbortSignal(abortSignal, (await client.send(command, { abortSignal })).Body as Readable);
    },
  };
}
