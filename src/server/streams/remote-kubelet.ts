// A node that has joined from outside, reached at the address that it states.
import type { Duplex } from 'node:stream';
import { badRequest, internalError, messageOf, StatusError, serviceUnavailable } from '../../kube/errors.ts';
import { type Cidr, cidrContains, formatIp, type Ip, parseIp } from '../../kube/ip.ts';
import type { ObjectRef } from '../../kube/kind.ts';
import type { Node } from '../../kube/types.ts';
import { type Destination, dial } from '../../transport/dial.ts';
import type { Exchange, Upgrade } from '../../transport/exchange.ts';
import { relay } from '../../transport/relay.ts';
import { openRequest, readAll } from '../../transport/request.ts';
import type { ProcessStreams } from '../../transport/streams/process-streams.ts';
import { connectRemotely, runRemotely } from '../../transport/streams/spdy-client.ts';
import type { ContainerRef, Kubelet, LogRequest, Output, StreamSettings } from './kubelet.ts';

const MAX_REFUSAL_BYTES = 50_000;

export const isLoopback = ({ family, value }: Ip): boolean =>
  family === 'IPv4' ? value >> 24n === 127n : value === 1n;

const mayDial = (ip: Ip, allowed: readonly Cidr[]): boolean =>
  isLoopback(ip) || allowed.some((range) => cidrContains(range, ip));

const pathOf = (route: string, { namespace = '', name }: ObjectRef, ...more: string[]): string =>
  `/${[route, namespace, name, ...more].map(encodeURIComponent).join('/')}`;

export class RemoteKubelet implements Kubelet {
  readonly #node: Node;
  readonly #settings: StreamSettings;

  constructor(node: Node, settings: StreamSettings) {
    if (!node.status.addresses?.length) {
      throw new StatusError(500, '', 'no preferred addresses found; known addresses: []');
    }
    this.#node = node;
    this.#settings = settings;
  }

  async logs(target: ContainerRef, request: LogRequest, signal: AbortSignal): Promise<Output> {
    const given = Object.entries(request).filter(([, value]) => value !== undefined && value !== false);
    const query = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
    const { server, ...tls } = this.#destination(
      `${pathOf('containerLogs', target, target.container)}?${query.toString()}`,
    );
    const answer = await openRequest({ ...tls, url: server, headers: { connection: 'close' }, signal }).catch(
      (error) => {
        throw new StatusError(500, '', `Get "${server.href}": ${messageOf(error)}`);
      },
    );
    if (answer.statusCode === 200) return answer;
    const text = (await readAll(answer, MAX_REFUSAL_BYTES)).toString().trim();
    if (answer.statusCode === 400) throw badRequest(text);
    throw answer.statusCode === 500 ? internalError(text) : new StatusError(answer.statusCode ?? 500, '', text);
  }

  async run(target: ContainerRef, command: readonly string[] | undefined, streams: ProcessStreams): Promise<number> {
    const query = new URLSearchParams(command?.map((word): [string, string] => ['command', word]));
    const wanted = { input: streams.stdin, output: streams.stdout, error: streams.stderr, tty: streams.tty };
    for (const [name, present] of Object.entries(wanted)) if (present) query.set(name, '1');
    const path = pathOf(command ? 'exec' : 'attach', target, target.container);
    return runRemotely(this.#destination(`${path}?${query.toString()}`), streams);
  }

  async connect(pod: ObjectRef, port: number, signal: AbortSignal): Promise<Duplex> {
    return connectRemotely(this.#destination(pathOf('portForward', pod)), port, signal);
  }

  /** The real server refuses loopback here too, where a Node could otherwise open up any port of the machine. */
  async proxy(exchange: Exchange, upgrade: Upgrade | undefined, path: string): Promise<void> {
    if (isLoopback(this.#address())) throw badRequest('address not allowed');
    const connection = await dial(this.#destination('/'), ['http/1.1'], exchange.signal);
    return relay(exchange, upgrade, { connection, path });
  }

  /** Only a literal address counts, since a name could resolve to anything. */
  #address(): Ip {
    const stated = (this.#node.status.addresses ?? []).map(({ address }) => address);
    const ip = stated.map(parseIp).find((each) => each && mayDial(each, this.#settings.reachableNodes));
    if (ip) return ip;
    throw this.#unreachable(`none of its addresses (${stated.join(', ')}) is on loopback or allowed by --reach-nodes`);
  }

  /** Like the real server by default, we do not check a kubelet's certificate. */
  #destination(path: string): Destination {
    const ip = this.#address();
    const port = this.#node.status.daemonEndpoints?.kubeletEndpoint?.Port;
    if (!port || port < 0 || port > 65_535) throw this.#unreachable('it states no kubelet port');
    const host = ip.family === 'IPv6' ? `[${formatIp(ip)}]` : formatIp(ip);
    const server = new URL(`https://${host}:${port}${path}`);
    return { server, insecure: true, clientCertificate: this.#settings.clientCertificate() };
  }

  #unreachable(why: string): StatusError {
    return serviceUnavailable(`node ${this.#node.metadata.name} is not run by this kubetwin process, and ${why}`);
  }
}
