// The kubelet API over TLS. One port serves any number of nodes.
import type { Cache } from '../../client/cache.ts';
import type { Clock } from '../../clock/clock.ts';
import { badRequest, notFound, StatusError, unauthorized } from '../../kube/errors.ts';
import type { Logger } from '../../kube/logger.ts';
import { Node, Pod } from '../../kube/types.ts';
import type { KeyPair } from '../../transport/certificates.ts';
import type { Exchange, Upgrade } from '../../transport/exchange.ts';
import { type Listener, listen } from '../../transport/listen.ts';
import type { NodeDirectory } from '../pod-access.ts';
import type { KubeletAccess, KubeletAuth } from './auth.ts';
import { type KubeletRequest, kubeletRequestOf, LocalKubelet, refuse } from './routes.ts';
import { UsageMeter } from './usage-meter.ts';

interface ServerOptions {
  readonly nodes: NodeDirectory;
  readonly pods: Cache<Pod>;
  readonly auth: KubeletAuth;
  readonly host: string;
  /** 0 for any free port. */
  readonly port: number;
  readonly tls: KeyPair;
  readonly clock: Clock;
  readonly logger: Logger;
}

const VERBS: Readonly<Record<string, string>> = {
  GET: 'get',
  HEAD: 'get',
  POST: 'create',
  PUT: 'update',
  PATCH: 'patch',
  DELETE: 'delete',
};

function accessOf({ exchange, route, target }: KubeletRequest, nodeName: string): KubeletAccess {
  const [first] = route.split('/');
  const subresource = first === 'stats' || first === 'metrics' ? first : first === 'logs' ? 'log' : 'proxy';
  // A WebSocket opens with a GET, but leave to read must not be leave to run commands.
  const startsSomething = target !== undefined && route !== 'containerLogs';
  return { verb: startsSomething ? 'create' : (VERBS[exchange.method] ?? ''), nodeName, subresource };
}

async function admit(auth: KubeletAuth, request: KubeletRequest, nodeName: string): Promise<void> {
  const { peer, headers } = request.exchange;
  const token = /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  const user = await auth.authenticate({ certificate: peer === 'invalid' ? undefined : peer, token });
  if (user === undefined) throw unauthorized();
  const access = accessOf(request, nodeName);
  if (await auth.authorize(user, access)) return;
  const asked = `user=${user.username}, verb=${access.verb}, resource=nodes, subresource=${access.subresource}`;
  throw new StatusError(403, 'Forbidden', `Forbidden (${asked})`);
}

export function serveKubeletApi(options: ServerOptions): Promise<Listener> {
  const { nodes, pods, auth, host, port, clock, logger } = options;
  const meter = new UsageMeter(clock);

  /** Nodes that share a port are told apart by the pod, by `?node=`, or by the name that the client dialled. */
  const nodeFor = ({ target, query, exchange }: KubeletRequest): string => {
    const defaultNode = nodes.onlyNode?.() ?? '';
    if (target) return pods.get(target)?.spec.nodeName ?? defaultNode;
    const dialled = exchange.authority.replace(/:\d+$/, '');
    return query.get('node') ?? (nodes.accessTo(dialled) ? dialled : defaultNode);
  };

  const serve = async (request: KubeletRequest): Promise<void> => {
    const nodeName = nodeFor(request);
    await admit(auth, request, nodeName);
    const access = nodes.accessTo(nodeName);
    if (access) return new LocalKubelet(access, clock, meter).serve(request);
    if (request.target) throw notFound(Pod, request.target.name);
    if (request.route === 'healthz') return request.exchange.respond(200, {}, 'ok');
    throw nodeName ? notFound(Node, nodeName) : badRequest('this port serves several nodes: name one with ?node=NAME');
  };

  const handle = (exchange: Exchange, upgrade?: Upgrade): void => {
    const request = kubeletRequestOf(exchange, upgrade, exchange.url);
    serve(request).catch((error: unknown) => {
      if (!(error instanceof StatusError)) logger.warn(`the kubelet API failed at /${request.route}`, { error });
      refuse(exchange, error);
    });
  };

  return listen({
    host,
    port,
    tls: { ...options.tls, clientCa: auth.clientCa },
    onRequest: handle,
    onUpgrade: (exchange, socket, head) => handle(exchange, { socket, head }),
  });
}
