// The `proxy` subresource of pods, Services and nodes.
import type { Duplex } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import { badRequest, messageOf, StatusError, serviceUnavailable } from '../../kube/errors.ts';
import { parseIp } from '../../kube/ip.ts';
import { quote } from '../../kube/json.ts';
import type { ObjectRef } from '../../kube/kind.ts';
import { Endpoints, Node, Pod, Service } from '../../kube/types.ts';
import { relay } from '../../transport/relay.ts';
import type { ResourceAddress, ServerRequest } from '../request.ts';
import type { Locator } from './locator.ts';
import { dialRoute } from './pod-routes.ts';
import { isLoopback } from './remote-kubelet.ts';

/** `NAME`, `NAME:PORT` or `SCHEME:NAME:PORT`. */
interface ProxyTarget extends ObjectRef {
  readonly secure: boolean;
  readonly port: string;
}

type Connect = (signal: AbortSignal) => Promise<Duplex>;

function targetOf({ name: id, namespace, plural }: ResourceAddress): ProxyTarget {
  const parts = id.split(':');
  const [scheme = '', name, port = ''] = parts.length === 3 ? parts : ['', ...parts];
  if (!name || parts.length > 3 || !['', 'http', 'https'].includes(scheme)) {
    throw badRequest(`invalid ${plural.slice(0, -1)} request ${quote(id)}`);
  }
  return { name, namespace, port, secure: scheme === 'https' };
}

function toPod(locator: Locator, target: ProxyTarget): Connect {
  const pod = locator.require(Pod, target);
  const ip = parseIp(pod.status.podIP ?? '');
  if (ip === undefined || isLoopback(ip)) throw badRequest('address not allowed');
  const [declared] = (pod.spec.containers ?? []).flatMap(({ ports = [] }) => ports);
  const port = Number(target.port || (declared?.containerPort ?? (target.secure ? 443 : 80)));
  if (!Number.isInteger(port)) throw serviceUnavailable(`error trying to reach service: unknown port ${target.port}`);
  return (signal) => locator.connect(pod, port, signal);
}

function portNameOf(locator: Locator, target: ProxyTarget): string {
  if (!/^\d+$/.test(target.port)) return target.port;
  const found = locator.require(Service, target).spec.ports?.find(({ port }) => port === Number(target.port));
  if (found) return found.name ?? '';
  throw serviceUnavailable(`no service port ${target.port} found for service ${quote(target.name)}`);
}

function toService(locator: Locator, target: ProxyTarget): Connect {
  const portName = portNameOf(locator, target);
  const route = locator.routeOf(target);
  if (route) {
    locator.require(Service, target);
    return (signal) => dialRoute(route, signal);
  }
  const { subsets = [] } = locator.require(Endpoints, target, Service);
  for (const { addresses = [], ports = [] } of subsets) {
    const port = ports.find(({ name = '' }) => name === portName)?.port;
    const podName = addresses.find(({ targetRef }) => targetRef?.kind === 'Pod')?.targetRef?.name;
    if (port === undefined || podName === undefined) continue;
    const pod = locator.require(Pod, { name: podName, namespace: target.namespace });
    return (signal) => locator.connect(pod, port, signal);
  }
  const id = subsets.length === 0 || target.port === '' ? target.name : `${target.name}:${target.port}`;
  throw serviceUnavailable(`no endpoints available for service ${quote(id)}`);
}

export async function serveProxy(locator: Locator, request: ServerRequest, address: ResourceAddress): Promise<void> {
  const { exchange, upgrade } = request;
  const target = targetOf(address);
  const [, asked = '', search = ''] = /^([^?]*)(.*)$/s.exec(exchange.url) ?? [];
  const suffix = address.rest.map((segment) => `/${segment}`).join('') + (asked.endsWith('/') ? '/' : '');
  const base = asked.slice(0, asked.length - suffix.length);
  const path = (suffix || '/') + search;

  const sendTo = (connect: Connect) => async (): Promise<void> => {
    const socket = await connect(exchange.signal);
    const connection = target.secure ? connectTls({ socket, rejectUnauthorized: false }) : socket;
    const relocate = (location: string): string => (/^\/(?!\/)/.test(location) ? base + location : location);
    return relay(exchange, upgrade, { connection, path, relocate });
  };
  const sendToNode = async (): Promise<() => Promise<void>> => {
    const node = locator.require(Node, { name: target.name });
    const kubelet = await locator.kubeletOf(node);
    if (target.port !== '' && Number(target.port) !== node.status.daemonEndpoints?.kubeletEndpoint?.Port) {
      throw serviceUnavailable("error trying to reach service: kubetwin reaches only a node's kubelet port");
    }
    return () => kubelet.proxy(exchange, upgrade, path);
  };
  const send =
    address.plural === 'nodes'
      ? await sendToNode()
      : sendTo((address.plural === 'pods' ? toPod : toService)(locator, target));

  // A page's relative links work only below a path that ends in a slash.
  if (suffix === '' && !upgrade && address.verb === 'get') {
    return exchange.respond(301, { location: `${base}/${search}` });
  }
  try {
    await send();
  } catch (error) {
    if (error instanceof StatusError) throw error;
    throw serviceUnavailable(`error trying to reach service: ${messageOf(error)}`);
  }
}
