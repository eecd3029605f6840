// Runs one case against a server and collects its normalised answers.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../support/command.ts';
import type { Case } from './cases.ts';
import { type Client, type Response, type Stream, statusMessage } from './client.ts';
import { differences, equal, type Fields, isObject, mapValues, merged, sorted, valueAt } from './json.ts';
import { type Answer, type Known, normalise } from './normalise.ts';
import { isCompared, label, type Step } from './step.ts';

export interface Cluster {
  readonly client: Client;
  /** The longest wait, in milliseconds. */
  readonly patience: number;
  /** What every case can name, beside its namespace. */
  readonly variables?: Fields;
  fillsNamespaces: boolean;
  /** Set when recording: how often a refusal of what was sent must come again unchanged. */
  readonly repeats?: number;
}

const POLL_MS = 60;
const STEADY_MS = 250;
/** How long a steady answer that meets the condition may go on differing from the recording. */
const GRACE_MS = 2500;
/** These refusals change nothing, and list their causes in the order of a Go map. */
const REPEATABLE = [400, 422];

function holds(condition: Fields, response: Response): boolean {
  const canonical = (value: unknown): unknown => (Array.isArray(value) ? sorted(value) : (value ?? null));
  return Object.entries(condition).every(([path, wanted]) => {
    const value = path === '$status' ? response.status : valueAt(response.body, path);
    return wanted === '*' ? value != null : equal(canonical(wanted), canonical(value));
  });
}

function filled(value: unknown, variables: Fields): unknown {
  if (typeof value === 'string') return value.replace(/\{\{(\w+)\}\}/g, (_, name: string) => String(variables[name]));
  if (Array.isArray(value)) return value.map((item) => filled(item, variables));
  return isObject(value) ? mapValues(value, (field) => filled(field, variables)) : value;
}

export class CaseRun<C extends Pick<Case, 'steps' | 'lane'> = Case> {
  readonly case: C;
  readonly answers: Answer[] = [];
  /** Why the case stopped early. */
  error: string | undefined;
  readonly #cluster: Cluster;
  readonly #recording: readonly Answer[] | undefined;
  readonly #known: Known;
  readonly #watches = new Map<string, Stream>();
  #clusterObjects: string[] = [];

  /** A recording lets `until` wait for the recorded answer. */
  constructor(cluster: Cluster, testCase: C, ns: string, recording?: readonly Answer[]) {
    this.case = testCase;
    this.#cluster = cluster;
    this.#recording = recording;
    this.#known = { variables: { ...cluster.variables, ns }, uids: new Map() };
  }

  async execute(): Promise<void> {
    let current = 'creating the namespace';
    try {
      await this.#createNamespace();
      for (const step of this.case.steps) {
        current = label(step);
        await this.#perform(step);
      }
    } catch (error) {
      this.error = `${current}: ${messageOf(error)}`;
    }
    await this.#cleanUp();
  }

  deleteNamespace(): Promise<unknown> {
    return this.#try({ method: 'DELETE', path: '/api/v1/namespaces/{{ns}}' });
  }

  async #createNamespace(): Promise<void> {
    await this.#perform({
      method: 'POST',
      path: '/api/v1/namespaces',
      body: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: '{{ns}}' } },
      setup: true,
    });
    this.#clusterObjects = [];
    // A server that once fails to add these is not waited for again.
    const deadline = Date.now() + this.#cluster.patience;
    for (const object of ['serviceaccounts/default', 'configmaps/kube-root-ca.crt']) {
      while (
        this.#cluster.fillsNamespaces &&
        (await this.#send({ path: `/api/v1/namespaces/{{ns}}/${object}` })).status !== 200
      ) {
        if (Date.now() > deadline) this.#cluster.fillsNamespaces = false;
        await sleep(POLL_MS);
      }
    }
  }

  async #cleanUp(): Promise<void> {
    for (const watch of this.#watches.values()) watch.close();
    if (this.case.lane)
      await this.#try({ method: 'DELETE', path: '/api/v1/namespaces/{{ns}}/pods?gracePeriodSeconds=0' });
    for (const path of this.#clusterObjects.reverse()) await this.#try({ method: 'DELETE', path });
  }

  async #perform(step: Step): Promise<void> {
    if (step.pause) return sleep(step.pause);
    if (step.open) {
      this.#watches.set(step.open, await this.#cluster.client.watch(this.#fill(step)));
      return;
    }
    if (step.each) return this.#each(step);
    const response = await (step.collect ? this.#collect(step) : step.until ? this.#poll(step) : this.#send(step));
    for (const [name, path] of Object.entries(step.capture ?? {}))
      this.#known.variables[name] = valueAt(response.body, path);
    if (isCompared(step)) this.answers.push(await this.#confirmed(step, this.#answer(step, response)));
    else if (!step.until && response.status >= 300)
      throw new Error(`set-up answered ${response.status} ${statusMessage(response.body)}`);
    if (step.until && !holds(this.#fill(step.until), response))
      throw new Error(`never reached ${JSON.stringify(step.until)}`);
  }

  #answer(step: Step, response: Response): Answer {
    return { request: label(step), ...normalise(response, step, this.#known) };
  }

  /** To record one of several possible answers would make a test that fails now and then. */
  async #confirmed(step: Step, answer: Answer): Promise<Answer> {
    const repeats = REPEATABLE.includes(answer.status) ? (this.#cluster.repeats ?? 0) : 0;
    for (let round = 0; round < repeats; round++) {
      const [change] = differences(answer, this.#answer(step, await this.#send(step)));
      if (change) throw new Error(`the answer varies at ${change.path}; see anyCauseOrder, unordered and omit`);
    }
    return answer;
  }

  async #send(step: Step): Promise<Response> {
    const request = this.#fill(step);
    if (step.base) request.body = merged(this.#known.variables[step.base], request.body);
    const response = await this.#cluster.client.send(request);
    const { name, namespace, uid } = ((response.status === 201 && valueAt(response.body, 'metadata')) || {}) as Record<
      string,
      string
    >;
    const [path = '', query = ''] = (request.path ?? '').split('?');
    if (name && uid && !query.includes('dryRun')) {
      this.#known.uids.set(uid, name);
      if (!namespace) this.#clusterObjects.push(request.method === 'POST' ? `${path}/${name}` : path);
    }
    return response;
  }

  /** Cleaning up must not hide the case's own result. */
  #try(step: Step): Promise<unknown> {
    return this.#send(step).catch(() => {});
  }

  async #each({ each, limit, ...request }: Step): Promise<void> {
    const names = (valueAt((await this.#send({ path: each })).body, 'items.*.metadata.name') ?? []) as string[];
    if (names.length === 0) throw new Error(`no items in ${each}`);
    for (const name of names.slice(0, limit)) {
      this.#known.variables.item = name;
      await this.#perform({ ...request, setup: true });
    }
  }

  async #poll(step: Step): Promise<Response> {
    const deadline = Date.now() + this.#cluster.patience + (step.extraPatience ?? 0);
    const recorded = isCompared(step) ? this.#recording?.[this.answers.length] : undefined;
    const condition = this.#fill(step.until ?? {});
    let previous: Answer | undefined;
    let since = Date.now();
    for (;;) {
      const response = await this.#send(step);
      const answer = this.#answer(step, response);
      if (!equal(answer, previous)) since = Date.now();
      previous = answer;
      const wait = (step.steady ?? STEADY_MS) + (recorded && !equal(recorded, answer) ? GRACE_MS : 0);
      if ((holds(condition, response) && Date.now() - since >= wait) || Date.now() > deadline) return response;
      await sleep(POLL_MS);
    }
  }

  async #collect({ collect = '', count = 0 }: Step): Promise<Response> {
    const watch = this.#watches.get(collect);
    if (!watch) throw new Error('no such watch is open');
    const deadline = Date.now() + this.#cluster.patience;
    while (watch.body.length < count && !watch.ended && Date.now() < deadline) await sleep(POLL_MS);
    await sleep(STEADY_MS); // so that an event too many shows
    watch.close();
    const failure = watch.body.find((event) => valueAt(event, 'type') === 'ERROR');
    if (failure) throw new Error(`the watch failed: ${statusMessage(valueAt(failure, 'object'))}`);
    return watch;
  }

  #fill<T extends object>(value: T): T {
    return filled(value, this.#known.variables) as T;
  }
}
