import * as z from 'zod';
import { InputError } from '../../input/input-error.js';
import type { Chunks } from '../logs/byte-reader.js';
import type { ServerAddress } from './address.js';
import { httpGet, jsonOf } from './http.js';
import { BadAnswer, type Remote, RemoteError } from './remote-error.js';
import { downloaded, retried } from './retries.js';

const CREDENTIALS =
  'A History Server gets the token in SPILLWAY_HISTORY_TOKEN, or SPILLWAY_HISTORY_USER with SPILLWAY_HISTORY_PASSWORD.';

/** Spark writes 2026-03-01T02:00:00.000GMT. */
const time = z
  .string()
  .optional()
  .transform((text) => Date.parse(text?.replace(/GMT$/, 'Z') ?? '') || 0);

const applicationSchema = z.object({
  id: z.string(),
  name: z.string().default(''),
  attempts: z.array(
    z.object({
      attemptId: z.string().nullish(),
      endTime: time,
      lastUpdated: time,
      completed: z.boolean().default(false),
    }),
  ),
});
export type ServedApplication = z.output<typeof applicationSchema>;

function authorizationOf({
  SPILLWAY_HISTORY_TOKEN,
  SPILLWAY_HISTORY_USER: user,
  SPILLWAY_HISTORY_PASSWORD: password,
}: NodeJS.ProcessEnv): string | undefined {
  const token = SPILLWAY_HISTORY_TOKEN?.trim().replace(/^Bearer\s+/i, '');
  if (token && !/^[!-~]+$/.test(token))
    throw new InputError(
      'SPILLWAY_HISTORY_TOKEN has a space or another character that no token has.',
      'Set it to the token alone.',
    );
  if (token) return `Bearer ${token}`;
  return user ? `Basic ${Buffer.from(`${user}:${password ?? ''}`).toString('base64')}` : undefined;
}

/** Many proxies refuse an old token as they do a wrong one, but a JSON Web Token says itself when it ends. */
function hasExpired(authorization = ''): boolean {
  const claims = Buffer.from(authorization.split('.')[1] ?? '', 'base64url').toString();
  return 1000 * Number(/"exp"\s*:\s*(\d+)/.exec(claims)?.[1]) < Date.now();
}

/** Spark's History Server, through its REST API. */
export class HistoryServer {
  readonly remote: Remote;
  private readonly authorization = authorizationOf(process.env);

  /** `url` is what the user named. */
  constructor(
    readonly root: string,
    url: string,
  ) {
    this.remote = { url, credentials: CREDENTIALS };
  }

  async applications(since: Date | undefined): Promise<ServedApplication[]> {
    return this.list(since ? `?minEndDate=${since.toISOString().replace(/Z$/, 'GMT')}` : '');
  }

  /** With only the attempt that the address names, if it names one. */
  async application({ application, attempt }: ServerAddress): Promise<ServedApplication> {
    const found = await this.json(`/${application}`, applicationSchema);
    const attempts = found?.attempts.filter(({ attemptId }) => attempt === undefined || attemptId === attempt) ?? [];
    if (found && attempts.length > 0) return { ...found, attempts };
    await this.refuseUnlessServer();
    throw new RemoteError('unknown_application', this.remote);
  }

  /** Tells a wrong address from an application that is missing. */
  async refuseUnlessServer(): Promise<void> {
    await this.list('?limit=1');
  }

  /** One try at the zip of an application's logs. */
  zipOf({ application, attempt }: ServerAddress): Chunks {
    return this.get(`/${application}${attempt === undefined ? '' : `/${attempt}`}/logs`);
  }

  private async list(query: string): Promise<ServedApplication[]> {
    const applications = await this.json(query, z.array(applicationSchema));
    if (!applications) throw new RemoteError('no_server', this.remote);
    return applications;
  }

  /** Undefined where there is no such thing. */
  private async json<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema> | undefined> {
    try {
      return schema.safeParse(await retried(() => jsonOf(this.get(path), this.remote))).data;
    } catch (error) {
      if (error instanceof RemoteError && error.trouble === 'missing') return undefined;
      throw error;
    }
  }

  private get(path: string): Chunks {
    const { root, remote, authorization } = this;
    return downloaded(remote, (signal) =>
      httpGet(`${root}/api/v1/applications${path}`, { remote, signal, authorization }).catch((error: unknown) => {
        const isTurnedAway =
          error instanceof BadAnswer ? [401, 403].includes(error.statusCode) : error instanceof RemoteError;
        throw isTurnedAway && hasExpired(authorization) ? new RemoteError('expired', remote) : error;
      }),
    );
  }
}
