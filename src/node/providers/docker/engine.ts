// The Docker Engine API.
import { Agent, type IncomingMessage, request as httpRequest } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Clock } from '../../../clock/clock.ts';
import { messageOf, UsageError } from '../../../kube/errors.ts';
import { minutes, seconds } from '../../../kube/time.ts';
import { ignoreError } from '../../../transport/exchange.ts';
import { openRequest, readAll } from '../../../transport/request.ts';

export type Labels = Readonly<Record<string, string>>;

export interface Call {
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly body?: object;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
  /** In wall time. */
  readonly timeout?: number;
}

export interface ContainerSummary {
  readonly Id: string;
  readonly State: string;
  readonly Labels: Labels;
}

export interface ContainerDetails {
  readonly Id: string;
  readonly Image: string;
  readonly Config: { readonly Tty: boolean; readonly StopSignal?: string };
  readonly State: { readonly Running: boolean; readonly ExitCode: number; readonly OOMKilled: boolean };
}

export class EngineError extends Error {
  override readonly name = 'EngineError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** For `catch`: lets these answers of the engine pass. */
export const tolerate =
  (...statuses: readonly number[]) =>
  (error: unknown): undefined => {
    if (error instanceof EngineError && statuses.includes(error.status)) return undefined;
    throw error;
  };

const USUAL_HOST = 'unix:///var/run/docker.sock';
const CALL_TIMEOUT = minutes(2);
const GREETING_TIMEOUT = seconds(10);

async function refusalOf(response: IncomingMessage): Promise<EngineError> {
  const text = (await readAll(response)).toString().trim();
  const isJson = response.headers['content-type']?.includes('json') && text.startsWith('{');
  return new EngineError(response.statusCode ?? 0, isJson ? (JSON.parse(text) as Error).message : text);
}

function addressOf(host: string, { DOCKER_TLS_VERIFY }: NodeJS.ProcessEnv): { origin: string; socketPath?: string } {
  if (/^unix:\/\/./.test(host)) return { origin: 'http://docker', socketPath: host.slice('unix://'.length) };
  if (/^tcp:\/\/[^/]+\/?$/.test(host) && !DOCKER_TLS_VERIFY) return { origin: host.replace('tcp', 'http') };
  throw new UsageError(`DOCKER_HOST: "${host}" is neither a unix:// socket nor a tcp:// address without TLS`);
}

export const withLabels = (labels: Labels): string =>
  JSON.stringify({ label: Object.entries(labels).map(([key, value]) => `${key}=${value}`) });

/** Paths carry no version, since each engine accepts only a range of its own. */
export class Engine {
  readonly #clock: Clock;
  readonly #address: { readonly origin: string; readonly socketPath?: string };
  readonly #agent = new Agent();

  constructor(clock: Clock, address: { origin: string; socketPath?: string }) {
    this.#clock = clock;
    this.#address = address;
  }

  /** The cluster counts as busy until the whole answer has come. */
  call<T = unknown>(method: string, path: string, call: Call = {}): Promise<T> {
    const answer = async (): Promise<T> => {
      const response = await this.open(method, path, { timeout: CALL_TIMEOUT, ...call });
      const text = (await readAll(response)).toString();
      return (response.headers['content-type']?.includes('json') && text ? JSON.parse(text) : undefined) as T;
    };
    return this.#clock.track(answer());
  }

  /** For answers that last as long as a container does, and so must not hold the clock. */
  async open(method: string, path: string, call: Call = {}): Promise<IncomingMessage> {
    const { url, ...options } = this.#requestOf(path, call);
    const response = await openRequest({ ...options, url, method, timeout: call.timeout });
    if ((response.statusCode ?? 0) >= 400) throw await refusalOf(response);
    return response;
  }

  /** Turns a request into a raw connection to a process. */
  hijack(path: string, call: Call): Promise<Duplex> {
    const { url, body, headers, signal, ...options } = this.#requestOf(path, call);
    const upgrade = { ...headers, connection: 'Upgrade', upgrade: 'tcp' };
    const upgraded = new Promise<Duplex>((resolve, reject) => {
      httpRequest(url, { ...options, method: 'POST', headers: upgrade, signal })
        .on('upgrade', (_, socket, head) => {
          if (head.length > 0) socket.unshift(head);
          resolve(socket.on('error', ignoreError));
        })
        .on('response', (response) => void refusalOf(response).then(reject, reject))
        .on('error', reject)
        .end(body);
    });
    return this.#clock.track(upgraded);
  }

  containers(labels: Labels): Promise<ContainerSummary[]> {
    return this.call('GET', '/containers/json', { query: { all: true, filters: withLabels(labels) } });
  }

  inspect(id: string): Promise<ContainerDetails | undefined> {
    return this.call<ContainerDetails>('GET', `/containers/${encodeURIComponent(id)}/json`).catch(tolerate(404));
  }

  async create(name: string, config: object): Promise<string> {
    return (await this.call<{ Id: string }>('POST', '/containers/create', { query: { name }, body: config })).Id;
  }

  /** Kills them first. Their anonymous volumes go too. */
  async remove(containers: readonly Pick<ContainerSummary, 'Id'>[]): Promise<void> {
    const remove = async ({ Id }: Pick<ContainerSummary, 'Id'>): Promise<void> => {
      try {
        await this.call('DELETE', `/containers/${Id}`, { query: { force: true, v: true } });
      } catch (error) {
        if (!(error instanceof EngineError && /already in progress/.test(error.message))) return tolerate(404)(error);
        await this.call('POST', `/containers/${Id}/wait`, { query: { condition: 'removed' } }).catch(tolerate(404));
      }
    };
    await Promise.all(containers.map(remove));
  }

  #requestOf(path: string, { query = {}, body, headers, signal }: Call): RequestParts {
    const { origin, socketPath } = this.#address;
    const url = new URL(path, origin);
    for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, String(value));
    const text = body && JSON.stringify(body);
    const described = text && { 'content-type': 'application/json', 'content-length': `${Buffer.byteLength(text)}` };
    return { url, socketPath, signal, agent: this.#agent, body: text, headers: { ...headers, ...described } };
  }
}

interface RequestParts extends Pick<Call, 'headers' | 'signal'> {
  readonly url: URL;
  readonly socketPath: string | undefined;
  readonly agent: Agent;
  readonly body: string | undefined;
}

export interface EngineVersion {
  readonly Version: string;
  readonly Os: string;
  readonly Arch: string;
}

export async function findEngine(
  clock: Clock,
  env: NodeJS.ProcessEnv,
): Promise<{ engine: Engine; version: EngineVersion }> {
  const host = env.DOCKER_HOST || USUAL_HOST;
  const engine = new Engine(clock, addressOf(host, env));
  try {
    const version = await engine.call<EngineVersion | undefined>('GET', '/version', { timeout: GREETING_TIMEOUT });
    if (version?.Version === undefined) throw new Error('something else answers there');
    return { engine, version };
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    throw new UsageError(`no Docker engine at ${host} (${cause}): start one, or set DOCKER_HOST`, { cause: error });
  }
}
