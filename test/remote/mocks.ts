import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { zip } from '../logs/zip.js';

// Stand-ins that answer as each service's documentation says, and that can be made to fail. test/servers has real ones.

/** A server on loopback until the test ends. `intercept` answers in place of `answer` where it returns true. */
export async function serve(answer) {
  const requests = [];
  const mock = { url: '', requests, sentBytes: 0, intercept: (..._args) => false };
  const server = createServer((request, response) => {
    const url = new URL(request.url, 'http://127.0.0.1');
    const asked = { path: decodeURIComponent(url.pathname), query: url.searchParams, headers: request.headers };
    requests.push(asked);
    const send = (status, body = '', headers = {}) => {
      const bytes = Buffer.from(Buffer.isBuffer(body) || typeof body === 'string' ? body : JSON.stringify(body));
      mock.sentBytes += bytes.length;
      response.writeHead(status, { 'content-length': bytes.length, ...headers }).end(bytes);
      return true;
    };
    if (!mock.intercept(asked, send, response)) answer(asked, send);
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  mock.url = `http://127.0.0.1:${server.address().port}`;
  return mock;
}

const sparkTime = (ms) => new Date(ms).toISOString().replace('Z', 'GMT');

/** Each application has an `id`, a `name` and a `log`, or `logs` for its attempts. */
export function historyServer(applications, prefix = '') {
  const infoOf = ({ id, name, logs, ended = 1.8e12 }) => ({
    id,
    name,
    attempts: (logs?.map((_, index) => ({ attemptId: `${index + 1}` })).reverse() ?? [{}]).map((attempt) => ({
      ...attempt,
      endTime: sparkTime(ended),
      lastUpdated: sparkTime(ended),
      completed: true,
    })),
  });
  return serve(({ path }, send) => {
    if (path === `${prefix}/api/v1/applications`) return send(200, applications.map(infoOf));
    const [, id, attempt, wantsLogs] =
      new RegExp(`^${prefix}/api/v1/applications/([^/]+)(?:/(\\d+))?(/logs)?$`).exec(path) ?? [];
    const found = applications.find((one) => one.id === id);
    if (!found) return send(404, 'no such app');
    if (!wantsLogs) return send(200, infoOf(found));
    const files = found.logs?.map((log, index) => [`${id}_${index + 1}`, log]) ?? [[id, found.log]];
    return send(200, zip(Object.fromEntries(attempt ? [files[attempt - 1]] : files)));
  });
}

const tagOf = (content) => `"${createHash('md5').update(content).digest('hex')}"`;

function sendRange(content, { range }, send, headers = {}) {
  const [start, last] = /(\d+)-(\d+)/.exec(range).slice(1).map(Number);
  const part = Buffer.from(content).subarray(start, last + 1);
  const size = Buffer.byteLength(content);
  return send(206, part, { 'content-range': `bytes ${start}-${start + part.length - 1}/${size}`, ...headers });
}

export const s3Error = (code, message = '') => `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;

/** The bucket `logs`, which lists two keys on a page. */
export function s3Bucket(files) {
  return serve(({ path, query, headers }, send) => {
    if (query.has('list-type')) {
      const keys = Object.keys(files).filter((key) => key.startsWith(query.get('prefix') ?? ''));
      const from = Number(query.get('continuation-token'));
      const contents = keys
        .slice(from, from + 2)
        .map(
          (key) =>
            `<Contents><Key>${key}</Key><Size>${Buffer.byteLength(files[key])}</Size><ETag>${tagOf(files[key])}</ETag><LastModified>${new Date().toISOString()}</LastModified></Contents>`,
        );
      const next = from + 2 < keys.length ? `<NextContinuationToken>${from + 2}</NextContinuationToken>` : '';
      return send(200, `<ListBucketResult>${contents.join('')}${next}</ListBucketResult>`);
    }
    const content = files[path.replace('/logs/', '')];
    if (content === undefined) return send(404, s3Error('NoSuchKey'));
    if (headers['if-match'] && headers['if-match'] !== tagOf(content)) return send(412, s3Error('PreconditionFailed'));
    return sendRange(content, headers, send, { etag: tagOf(content) });
  });
}

export function gcsBucket(files) {
  const objectOf = (name) => ({
    name,
    size: `${Buffer.byteLength(files[name])}`,
    generation: '7',
    updated: new Date().toISOString(),
  });
  const json = { 'content-type': 'application/json' };
  return serve(({ path, query, headers }, send) => {
    const name = path.split('/b/logs/o/')[1];
    if (!name)
      return send(
        200,
        {
          items: Object.keys(files)
            .filter((key) => key.startsWith(query.get('prefix')))
            .map(objectOf),
        },
        json,
      );
    if (!(name in files)) return send(404, { error: { code: 404, message: 'No such object' } }, json);
    return query.get('alt') === 'media' ? sendRange(files[name], headers, send) : send(200, objectOf(name), json);
  });
}

export async function hdfs(files) {
  const keyOf = (path) => path.replace('/webhdfs/v1/', '');
  const dataNode = await serve(({ path, query }, send) => {
    const offset = Number(query.get('offset'));
    send(200, Buffer.from(files[keyOf(path)]).subarray(offset, offset + Number(query.get('length'))));
  });
  const statusOf = (key, pathSuffix = '') => ({
    pathSuffix,
    type: key in files ? 'FILE' : 'DIRECTORY',
    length: Buffer.byteLength(files[key] ?? ''),
    modificationTime: 1.8e12,
  });
  return serve(({ path, query }, send) => {
    const key = keyOf(path);
    const under = Object.keys(files).filter((one) => one.startsWith(key));
    if (under.length === 0) return send(404, { RemoteException: { exception: 'FileNotFoundException' } });
    if (query.get('op') === 'OPEN') return send(307, '', { location: `${dataNode.url}${encodeURI(path)}?${query}` });
    if (query.get('op') === 'GETFILESTATUS') return send(200, { FileStatus: statusOf(key) });
    const names = new Set(under.map((one) => one.slice(key.length).split('/')[0]));
    return send(200, { FileStatuses: { FileStatus: [...names].map((name) => statusOf(key + name, name)) } });
  });
}
