// `log`, `exec`, `attach`, `portforward` and `proxy`: the request is checked and admitted here, and led to its node.
import type { Api } from '../../api/api.ts';
import { badRequest, noSuchResource } from '../../kube/errors.ts';
import { quote } from '../../kube/json.ts';
import { type KubeObject, Pod } from '../../kube/types.ts';
import { requireUpgrade } from '../../transport/streams/handshake.ts';
import { servePortForward } from '../../transport/streams/port-forward.ts';
import { serveCommand } from '../../transport/streams/remote-command.ts';
import { notAcceptable, preferredEncoding } from '../negotiation.ts';
import { flagOf, type ResourceAddress, type ServerRequest } from '../request.ts';
import { callerOf, callOf } from '../resources.ts';
import type { StreamSettings } from './kubelet.ts';
import { containerOf, Locator } from './locator.ts';
import { logRequestOf, sendLog } from './logs.ts';
import { serveProxy } from './proxy.ts';

interface StreamCall {
  readonly request: ServerRequest;
  readonly address: ResourceAddress;
  readonly locator: Locator;
  /** Runs CONNECT admission on the options, of a kind such as `PodExecOptions`. */
  readonly admit: (kind: string, options: object) => Promise<void>;
}

const PROXY_OPTIONS: Readonly<Record<string, string>> = {
  pods: 'PodProxyOptions',
  services: 'ServiceProxyOptions',
  nodes: 'NodeProxyOptions',
};

/** Ports may be repeated, or separated by commas. */
export function portsOf(query: URLSearchParams, name: string): number[] {
  return query
    .getAll(name)
    .flatMap((list) => list.split(','))
    .map((text) => {
      if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text);
      const fault = /^\d+$/.test(text) ? 'value out of range' : 'invalid syntax';
      throw badRequest(`cannot convert to []int32: strconv.ParseUint: parsing ${quote(text)}: ${fault}`);
    });
}

async function log({ request: { exchange, upgrade, query }, address, locator }: StreamCall): Promise<void> {
  const asked = logRequestOf(query, address.name);
  const pod = locator.require(Pod, address);
  const target = containerOf(pod, query.get('container') ?? undefined);
  const kubelet = pod.spec.nodeName ? await locator.kubeletFor(pod) : undefined;
  if (preferredEncoding(exchange.headers.accept) === undefined) throw notAcceptable();
  if (kubelet === undefined) return exchange.respond(204, {});
  return sendLog(exchange, upgrade, asked, (signal) => kubelet.logs(target, asked, signal));
}

async function run({ request: { exchange, upgrade, query }, address, locator, admit }: StreamCall): Promise<void> {
  const flag = (name: string): boolean => flagOf(query, name) ?? false;
  const wanted = { stdin: flag('stdin'), stdout: flag('stdout'), stderr: flag('stderr'), tty: flag('tty') };
  const container = query.get('container') || undefined;
  const command = address.subresource === 'exec' ? query.getAll('command') : undefined;
  const asked = Object.fromEntries(Object.entries({ ...wanted, container, command }).filter(([, value]) => value));
  await admit(command ? 'PodExecOptions' : 'PodAttachOptions', asked);

  const pod = locator.require(Pod, address);
  const target = containerOf(pod, container);
  const kubelet = await locator.kubeletFor(pod);
  return serveCommand(exchange, requireUpgrade(upgrade), wanted, (streams) => kubelet.run(target, command, streams));
}

async function forward({ request: { exchange, upgrade, query }, address, locator, admit }: StreamCall): Promise<void> {
  const ports = portsOf(query, 'ports');
  await admit('PodPortForwardOptions', ports.length > 0 ? { ports } : {});
  const pod = locator.require(Pod, address);
  await locator.kubeletFor(pod);
  return servePortForward(exchange, requireUpgrade(upgrade), {
    description: `pod ${pod.metadata.name}, uid ${pod.metadata.uid}`,
    ports,
    connect: async (port, signal) => locator.connect(locator.require(Pod, address), port, signal),
  });
}

async function proxy({ request, address, locator, admit }: StreamCall): Promise<void> {
  await admit(PROXY_OPTIONS[address.plural] ?? '', { path: `/${address.rest.join('/')}` });
  return serveProxy(locator, request, address);
}

const HANDLERS: Readonly<Record<string, (call: StreamCall) => Promise<void>>> = {
  log,
  exec: run,
  attach: run,
  portforward: forward,
  proxy,
};

export async function serveStream(
  { registry, services }: Api,
  settings: StreamSettings,
  request: ServerRequest,
  address: ResourceAddress,
): Promise<void> {
  const call = callOf(request, address);
  const handle = HANDLERS[address.subresource];
  if (handle === undefined || (handle !== proxy && address.rest.length > 0)) throw noSuchResource();
  registry.resolve(address, call.verb);
  await services.store.catchUp();
  const admit = (kind: string, options: object): Promise<void> =>
    registry.admitConnection(call, callerOf(request), { apiVersion: 'v1', kind, ...options } as KubeObject);
  return handle({ request, address, locator: new Locator(services.objects, settings), admit });
}
