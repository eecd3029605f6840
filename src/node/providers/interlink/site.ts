// The calls that a node makes to its site.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { ComponentContext } from '../../../client/component.ts';
import { messageOf } from '../../../kube/errors.ts';
import { minutes, seconds, timestamp } from '../../../kube/time.ts';
import type { Pod } from '../../../kube/types.ts';
import { openRequest, readAll } from '../../../transport/request.ts';
import type { ContainerTarget, LogOptions } from '../../provider.ts';
import { NotSent, PeerAgent } from './agent.ts';
import { type JobStatus, jobStatusOf, jsonOf, textOf } from './answers.ts';
import type { SiteConfig } from './config.ts';
import { readTls, type TokenSource, tokenSourceOf } from './credentials.ts';
import { API_SERVER, type Call, type Dialect, PLUGIN } from './dialects.ts';
import { offloaded, type Submission } from './offloaded-pod.ts';
import { fieldOf } from './section.ts';

/** The site answered, but not with success. */
export class SiteError extends Error {
  readonly status: number;

  constructor(path: string, status: number, body: string) {
    super(`the site answered ${path} with ${status}${body && `: ${body.slice(0, 500)}`}`);
    this.status = status;
  }
}

interface Manner {
  readonly timeout?: number;
  readonly signal?: AbortSignal;
  readonly agent?: PeerAgent;
}

const PING_TIMEOUT = seconds(15);
const CALL_TIMEOUT = minutes(1);
/** Some plugins pull the images before they answer. */
const CREATE_TIMEOUT = minutes(15);
const LARGEST_ANSWER = 16 * 1024 * 1024;
const NO_TIME = '0001-01-01T00:00:00Z';

export const hasStatus = (error: unknown, ...statuses: readonly number[]): boolean =>
  error instanceof SiteError && statuses.includes(error.status);

export class Site {
  readonly #context: ComponentContext;
  readonly #url: URL;
  readonly #dialect: Dialect;
  readonly #tokens: TokenSource;
  readonly #closing = new AbortController();
  /** A kept connection can break as it is used again, which only a call that is soon repeated can afford. */
  readonly #fresh: PeerAgent;
  readonly #kept: PeerAgent;

  constructor(context: ComponentContext, config: SiteConfig) {
    const peer = { ...config, signal: this.#closing.signal, tls: () => readTls(config) };
    setMaxListeners(0, peer.signal);
    this.#context = context;
    this.#url = config.url;
    this.#dialect = config.direct ? PLUGIN : API_SERVER;
    this.#tokens = tokenSourceOf(context, config);
    this.#fresh = new PeerAgent(peer);
    this.#kept = new PeerAgent(peer, true);
  }

  ping(): Promise<string> {
    return this.#call(this.#dialect.ping, { timeout: PING_TIMEOUT });
  }

  /** Gives the job's id, if the site names one. */
  async create(submission: Submission): Promise<string | undefined> {
    const answer = await this.#call(this.#dialect.create(submission), { timeout: CREATE_TIMEOUT });
    return textOf(fieldOf(jsonOf(answer), 'PodJID'));
  }

  /** Undefined only if the site says that it has no such job. */
  async status(pod: Pod): Promise<JobStatus | undefined> {
    const manner = { timeout: CALL_TIMEOUT, agent: this.#kept };
    try {
      const entries = jsonOf(await this.#call(this.#dialect.status(offloaded(pod)), manner));
      if (entries !== null && !Array.isArray(entries)) throw new Error("the site's answer to /status is not a list");
      return jobStatusOf(entries, pod);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      await this.#confirmNotFound();
      return undefined;
    }
  }

  async delete(pod: Pod): Promise<void> {
    try {
      await this.#call(this.#dialect.delete(offloaded(pod)), { timeout: CALL_TIMEOUT });
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      await this.#confirmNotFound();
    }
  }

  async *logs({ pod, container }: ContainerTarget, options: LogOptions): AsyncGenerator<Uint8Array> {
    const { tailLines, limitBytes = 0, follow = false, timestamps = false, previous = false, signal } = options;
    // To a site, a tail of 0 means all.
    if (tailLines === 0 && !follow) return;
    const since = tailLines === 0 ? this.#context.clock.now() : options.since;
    const body = {
      Namespace: pod.metadata.namespace,
      PodName: pod.metadata.name,
      PodUID: pod.metadata.uid,
      ContainerName: container.name,
      Opts: {
        Tail: tailLines ?? 0,
        // The site refuses both limits at once, and the kubelet cuts the output off in any case.
        Bytes: tailLines ? 0 : limitBytes,
        Timestamps: timestamps,
        Follow: follow,
        Previous: previous,
        SinceSeconds: 0,
        SinceTime: since === undefined ? NO_TIME : timestamp(since),
      },
    };
    yield* await this.#open({ method: 'GET', path: '/getLogs', body }, { signal });
  }

  close(): void {
    this.#closing.abort();
    this.#fresh.destroy();
    this.#kept.destroy();
  }

  /** A proxy that has lost its route to the site also says 404, but then it says so to a ping too. */
  async #confirmNotFound(): Promise<void> {
    await this.ping();
  }

  #call(call: Call, manner: Manner): Promise<string> {
    const exchange = async (): Promise<Buffer> => readAll(await this.#open(call, manner), LARGEST_ANSWER);
    return this.#context.clock.track(exchange().then(String));
  }

  async #open({ method, path, body }: Call, { agent = this.#fresh, ...manner }: Manner): Promise<IncomingMessage> {
    const token = await this.#tokens.current().catch((error: unknown) => {
      throw new NotSent(messageOf(error), { cause: error });
    });
    const url = new URL(this.#url);
    url.pathname = url.pathname.replace(/\/$/, '') + path;
    const text = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      host: url.host,
      'content-type': 'application/json',
      // Node sends the body of a GET or a DELETE only with its length.
      'content-length': Buffer.byteLength(text),
      'interlink-http-session': `${path.slice(1)}#${randomUUID()}`,
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const response = await openRequest({ ...agent.to(url), ...manner, method, headers, body: text });
    const { statusCode: status = 0 } = response;
    if (status >= 200 && status < 300) return response;
    if (status === 401 || status === 403) this.#tokens.refused?.();
    throw new SiteError(path, status, String(await readAll(response, LARGEST_ANSWER)).trim());
  }
}
