// The kubelet's routes. The API server of our own cluster calls them directly; everyone else comes through `server.ts`.
import type { Clock } from '../../clock/clock.ts';
import { badRequest, messageOf, StatusError } from '../../kube/errors.ts';
import { omit } from '../../kube/json.ts';
import type { ObjectRef } from '../../kube/kind.ts';
import { allContainers, statusOf } from '../../kube/pods.ts';
import { seconds } from '../../kube/time.ts';
import type { Pod } from '../../kube/types.ts';
import { TEXT } from '../../server/respond.ts';
import type { ContainerRef, Kubelet, LogRequest, Output } from '../../server/streams/kubelet.ts';
import { logRequestOf, sendLog } from '../../server/streams/logs.ts';
import { portsOf } from '../../server/streams/subresources.ts';
import type { Exchange, Upgrade } from '../../transport/exchange.ts';
import { requireUpgrade } from '../../transport/streams/handshake.ts';
import { servePortForward } from '../../transport/streams/port-forward.ts';
import { serveCommand } from '../../transport/streams/remote-command.ts';
import type { PodAccess } from '../pod-access.ts';
import type { ProcessStreams } from '../provider.ts';
import { resourceMetricsOf, summaryOf, type UsageMeter } from './usage-meter.ts';

/** A request to the kubelet API, taken apart. */
export interface KubeletRequest {
  readonly exchange: Exchange;
  readonly upgrade: Upgrade | undefined;
  readonly query: URLSearchParams;
  /** Such as `stats/summary`, or `exec` for a route that goes on to name a pod. */
  readonly route: string;
  /** `container` is empty where the path names none. */
  readonly target: ContainerRef | undefined;
}

const POD_ROUTE = /^\/(containerLogs|exec|attach|portForward)\/([^/]+)\/([^/]+)(?:\/([^/]*))?$/;

export function kubeletRequestOf(exchange: Exchange, upgrade: Upgrade | undefined, url: string): KubeletRequest {
  const [, path = '', search] = /^([^?]*)\??(.*)$/s.exec(url) ?? [];
  const [, route = path.replace(/^\/|\/$/g, ''), namespace, name, last = ''] = POD_ROUTE.exec(path) ?? [];
  const target = name === undefined ? undefined : { namespace, name, container: route === 'portForward' ? '' : last };
  return { exchange, upgrade, query: new URLSearchParams(search), route, target };
}

/** The kubelet answers failures in plain text. */
export function refuse(exchange: Exchange, error: unknown): void {
  const code = error instanceof StatusError ? error.code : 500;
  exchange.respond(code === 422 ? 400 : code, { 'content-type': TEXT }, `${messageOf(error)}\n`);
}

function respondJson(exchange: Exchange, body: object): void {
  exchange.respond(200, { 'content-type': 'application/json' }, `${JSON.stringify(body)}\n`);
}

function respondPods(exchange: Exchange, pods: readonly Pod[]): void {
  const items = pods.map((pod) => omit(pod, 'kind', 'apiVersion'));
  respondJson(exchange, { kind: 'PodList', apiVersion: 'v1', metadata: {}, items });
}

const hasRunningContainer = (pod: Pod): boolean =>
  allContainers(pod.spec).some(({ name }) => statusOf(pod, name)?.state.running);

const noSuchRoute = (): StatusError => new StatusError(404, 'NotFound', '404 page not found');

/** One of our own nodes. */
export class LocalKubelet implements Kubelet {
  readonly #access: PodAccess;
  readonly #clock: Clock;
  readonly #meter: UsageMeter;

  constructor(access: PodAccess, clock: Clock, meter: UsageMeter) {
    this.#access = access;
    this.#clock = clock;
    this.#meter = meter;
  }

  async logs(target: ContainerRef, request: LogRequest, signal: AbortSignal): Promise<Output> {
    const { sinceSeconds, sinceTime, ...options } = request;
    const sinceAgo = sinceSeconds === undefined ? undefined : this.#clock.now() - seconds(sinceSeconds);
    const since = sinceTime === undefined ? sinceAgo : Date.parse(sinceTime);
    return this.#access.logs(target, target.container, { ...options, since, signal });
  }

  async run(target: ContainerRef, command: readonly string[] | undefined, streams: ProcessStreams): Promise<number> {
    if (command?.length === 0) throw badRequest('you must specify at least one command for the container');
    if (command) return this.#access.exec(target, target.container, command, streams);
    await this.#access.attach(target, target.container, streams);
    return 0;
  }

  connect(pod: ObjectRef, port: number): ReturnType<Kubelet['connect']> {
    return this.#access.connect(pod, port);
  }

  proxy(exchange: Exchange, upgrade: Upgrade | undefined, url: string): Promise<void> {
    return this.serve(kubeletRequestOf(exchange, upgrade, url)).catch((error) => refuse(exchange, error));
  }

  async serve(request: KubeletRequest): Promise<void> {
    const { exchange, route, target } = request;
    const methods = target && route !== 'containerLogs' ? ['GET', 'POST'] : ['GET'];
    if (!methods.includes(exchange.method)) throw new StatusError(405, 'MethodNotAllowed', '405: Method Not Allowed');
    return target ? this.#servePod(request, target) : this.#serveNode(request);
  }

  async #serveNode({ exchange, route }: KubeletRequest): Promise<void> {
    const access = this.#access;
    if (route === 'healthz') return exchange.respond(200, { 'content-type': TEXT }, 'ok');
    if (route === 'pods') return respondPods(exchange, access.pods());
    if (route === 'runningpods') return respondPods(exchange, access.pods().filter(hasRunningContainer));
    if (!access.measuresUsage) throw noSuchRoute();
    if (route === 'stats/summary') return respondJson(exchange, summaryOf(await this.#meter.read(access)));
    if (route !== 'metrics/resource') throw noSuchRoute();
    const text = resourceMetricsOf(await this.#meter.read(access));
    exchange.respond(200, { 'content-type': 'text/plain; version=0.0.4' }, text);
  }

  async #servePod({ exchange, upgrade, query, route }: KubeletRequest, target: ContainerRef): Promise<void> {
    if (route === 'containerLogs') {
      const asked = logRequestOf(query, target.name);
      return sendLog(exchange, upgrade, asked, (signal) => this.logs(target, asked, signal));
    }
    if (route === 'portForward') {
      const { metadata } = this.#access.pod(target);
      return servePortForward(exchange, requireUpgrade(upgrade), {
        description: `pod ${metadata.name}, uid ${metadata.uid}`,
        ports: portsOf(query, 'port'),
        connect: (port) => this.connect(target, port),
      });
    }
    const flag = (name: string): boolean => query.get(name) === '1';
    const wanted = { stdin: flag('input'), stdout: flag('output'), stderr: flag('error'), tty: flag('tty') };
    const command = route === 'exec' ? query.getAll('command') : undefined;
    this.#access.running(target, target.container);
    return serveCommand(exchange, requireUpgrade(upgrade), wanted, (streams) => this.run(target, command, streams));
  }
}
