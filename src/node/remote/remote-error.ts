import { InputError } from '../../input/input-error.js';

/** What is being read, for messages. */
export interface Remote {
  url: string;
  /** Where its credentials come from, as a sentence. */
  credentials: string;
}

/** A server's answer that is not the one asked for. The SDKs' errors have the same fields. */
export class BadAnswer extends Error {
  constructor(
    readonly statusCode: number,
    message = '',
  ) {
    super(message);
  }
}

type Words = (remote: Remote, detail: string) => [message: string, hint: string];

const TRY_AGAIN = 'Nothing of it was used. Try again.';

const WORDS = {
  unreachable: (_, code) => [
    `Nothing answers at this address${code}.`,
    'Check its host and port, and whether it needs a VPN.',
  ],
  certificate: (_, code) => [
    `A secure connection to the server failed${code}.`,
    "Check whether it is http or https. For a company's own certificates, name their file in NODE_EXTRA_CA_CERTS.",
  ],
  timeout: () => ['The server stopped answering.', `${TRY_AGAIN} SPILLWAY_TIMEOUT=5min waits longer.`],
  broken: (_, code) => [`The download broke off each time that it was tried${code}.`, TRY_AGAIN],
  busy: (_, code) => [`The server failed each time that it was asked${code}.`, TRY_AGAIN],
  unstored: (_, code) => [
    `The download cannot be stored in the folder for temporary files${code}.`,
    'Make room there, or name another folder in TMPDIR.',
  ],
  changed: () => ['The log changed while it was read.', TRY_AGAIN],
  missing: () => ['There is nothing at this address.', 'Check its spelling. Old logs may have been removed.'],
  unknown_application: () => [
    'The History Server does not have this application or attempt.',
    'Check its id. A new run takes a moment to show, and old ones are removed.',
  ],
  no_server: () => [
    'No Spark History Server answers at this address.',
    "Copy the address of an application's page, or of the list of them, from the browser. If that asks you to sign in, set SPILLWAY_HISTORY_TOKEN.",
  ],
  redirect: ({ credentials }, host) => [
    `The server sends us on to ${host}, which you did not name.`,
    `If the logs are there, name that address. If it is a page for signing in, give credentials. ${credentials}`,
  ],
  no_credentials: ({ credentials }) => ['No credentials were found that can be used.', credentials],
  unauthorized: ({ credentials }) => ['The server needs credentials, or does not know these (HTTP 401).', credentials],
  refused: ({ credentials }, code) => [
    `The server refuses access${code}.`,
    `Check that your credentials may list and read it. ${credentials}`,
  ],
  expired: ({ credentials }) => ['Your credentials have expired.', `Sign in again, or get a new token. ${credentials}`],
  rejected: (_, code) => [
    `The server does not accept the request${code}.`,
    'Check the address, and any region or endpoint that you have set.',
  ],
} satisfies Record<string, Words>;

export type Trouble = keyof typeof WORDS;

/** It never quotes a server or an SDK, whose words may hold a token. */
export class RemoteError extends InputError {
  constructor(
    readonly trouble: Trouble,
    remote: Remote,
    detail = '',
  ) {
    super(...(WORDS[trouble] as Words)(remote, detail), { file: remote.url });
  }

  get isTransient(): boolean {
    return ['unreachable', 'timeout', 'broken', 'busy'].includes(this.trouble);
  }

  get isGone(): boolean {
    return this.trouble === 'missing' || this.trouble === 'unknown_application';
  }

  /** Every other log would meet it too. */
  get affectsAllLogs(): boolean {
    return [
      'unreachable',
      'certificate',
      'timeout',
      'unstored',
      'no_server',
      'redirect',
      'no_credentials',
      'unauthorized',
      'expired',
    ].includes(this.trouble);
  }
}

interface Fault {
  name?: string;
  message?: string;
  code?: unknown;
  status?: number;
  statusCode?: number;
  $metadata?: { httpStatusCode?: number };
  cause?: Fault;
}

const EXPIRED = /expired|TokenRefreshRequired|invalid_grant|invalid_rapt|not valid in the specified time frame/i;
const NO_CREDENTIALS =
  /Credentials?(Provider|Unavailable)Error|AuthenticationError|TokenProviderError|default credentials|GOOGLE_APPLICATION_CREDENTIALS/;
const UNREACHABLE = /^(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)$/;

function troubleOf(status: number, code: string, text: string): Trouble {
  if (/CERT|SSL|TLS|EPROTO|SIGNATURE$/.test(code)) return 'certificate';
  if (status < 404 && EXPIRED.test(text)) return 'expired';
  if (NO_CREDENTIALS.test(text)) return 'no_credentials';
  if (status === 401) return 'unauthorized';
  if (status === 403) return 'refused';
  if (status === 404) return 'missing';
  if (status === 412 || status === 416) return 'changed';
  if (status === 408 || status === 429 || status >= 500) return 'busy';
  if (status >= 300) return 'rejected';
  return UNREACHABLE.test(code) || /bad port/.test(text) ? 'unreachable' : 'broken';
}

/** Whatever `fetch` or an SDK threw, as one of our messages. */
export function remoteErrorOf(error: unknown, remote: Remote): InputError {
  if (error instanceof InputError) return error;
  const fault = error as Fault;
  const faults = [fault, fault.cause ?? {}];
  const status = Number(fault.statusCode ?? fault.status ?? fault.$metadata?.httpStatusCode ?? fault.code) || 0;
  const code = faults.map((one) => String(one.code ?? '')).findLast((one) => /^[A-Z_]{4,40}$/.test(one)) ?? '';
  const text = faults.map(({ name, code, message }) => `${name} ${code} ${message}`).join(' ');
  const detail = status >= 300 ? `HTTP ${status}` : code;
  return new RemoteError(troubleOf(status, code, text), remote, detail && ` (${detail})`);
}
