// What a CNI plugin, kube-proxy and CoreDNS do in a real cluster.
import { join } from 'node:path';
import { type ComponentContext, onStop } from '../../../../client/component.ts';
import { WorkQueue } from '../../../../client/work-queue.ts';
import { messageOf } from '../../../../kube/errors.ts';
import { seconds } from '../../../../kube/time.ts';
import type { HostPort } from '../../../../registry/backends.ts';
import type { Engine } from '../engine.ts';
import { makeFolder, replaceFile } from '../files.ts';
import { framesOf } from '../processes.ts';
import type { Workspace } from '../workspace.ts';
import { Bridge } from './bridge.ts';
import { type Architecture, compile } from './executable.ts';
import { relayApi, serveDns } from './gateway.ts';
import { type Route, transactionFor } from './nftables.ts';
import { PROGRAMS, ROUTES_FILE } from './programs.ts';
import { ServiceDirectory } from './services.ts';

export interface NetworkOptions {
  readonly context: ComponentContext;
  readonly engine: Engine;
  readonly workspace: Workspace;
  readonly architecture: Architecture;
  /** Where this process reaches the API server. */
  readonly apiServer: HostPort | undefined;
}

const ROUTES = 'routes';
const VERDICT_TIMEOUT = seconds(30);

export class PodNetwork {
  readonly bridge: Bridge;
  readonly services: ServiceDirectory;
  /** The folder that holders mount. */
  readonly tools: string;
  readonly #options: NetworkOptions;
  /** The containers whose namespaces follow the routes. */
  readonly #holders = new Set<string>();
  #served: { readonly dns?: HostPort; readonly api?: HostPort } = {};
  #published: Buffer = Buffer.alloc(0);
  #hasWarned = false;

  static async open(options: NetworkOptions): Promise<PodNetwork> {
    const { engine, workspace } = options;
    const network = new PodNetwork(options, await Bridge.open(engine, workspace.name, workspace.networkLabels));
    await network.#start();
    return network;
  }

  private constructor(options: NetworkOptions, bridge: Bridge) {
    this.#options = options;
    this.bridge = bridge;
    this.services = new ServiceDirectory(options.context.informers, (ip) => bridge.holds(ip));
    this.tools = join(options.workspace.folder, 'tools');
  }

  /** Resolves once the holder's namespace has the present routes. */
  join(holder: string): Promise<void> {
    this.#holders.add(holder);
    return this.#route(holder);
  }

  leave(holder: string): void {
    this.#holders.delete(holder);
  }

  async #start(): Promise<void> {
    const { context, architecture, apiServer } = this.#options;
    const { clock, logger, signal } = context;
    const { bridge, services } = this;
    await makeFolder(this.tools, 0o755);
    for (const [name, steps] of Object.entries(PROGRAMS)) {
      await replaceFile(join(this.tools, name), compile(steps, architecture), 0o755);
    }
    if (bridge.isLocal) {
      const dns = await serveDns(bridge, services, signal);
      this.#served = { dns, api: apiServer && (await relayApi(bridge, apiServer, signal)) };
    } else {
      logger.warn("the Docker engine's bridge is out of reach: its pods get no DNS, API access or webhook calls");
    }
    await context.informers.synced();
    await this.#publish();
    const queue = new WorkQueue({ name: 'docker-routes', clock, logger, process: () => this.#publish() });
    onStop(context, () => queue.stop());
    onStop(
      context,
      services.onChange(() => queue.add(ROUTES)),
    );
    queue.start();
  }

  async #publish(): Promise<void> {
    const { dns, api } = this.#served;
    const toDns: Route[] = dns ? [{ ip: dns.host, port: { number: 53, protocol: 'UDP' }, targets: [dns] }] : [];
    const transaction = transactionFor([...toDns, ...this.services.routes(api)]);
    if (transaction.equals(this.#published)) return;
    await replaceFile(join(this.tools, ROUTES_FILE), transaction, 0o644);
    this.#published = transaction;
    await Promise.all([...this.#holders].map((holder) => this.#route(holder)));
  }

  /** A pod without routes can still do much, so a failure is only reported. */
  async #route(holder: string): Promise<void> {
    const { clock, logger, signal } = this.#options.context;
    const verdict = await clock.track(this.#askToRoute(holder)).catch((error: unknown) => {
      logger.debug(`cannot update the routes of container ${holder}: ${messageOf(error)}`);
    });
    if (!verdict || this.#hasWarned || signal.aborted) return;
    this.#hasWarned = true;
    logger.warn(`pods cannot reach Services: the engine's kernel refused nf_tables NAT rules (error ${-verdict})`);
  }

  /** Undefined if the holder has ended. */
  async #askToRoute(holder: string): Promise<number | undefined> {
    const query = { stream: true, stdin: true, stdout: true };
    const socket = await this.#options.engine.hijack(`/containers/${holder}/attach`, { query });
    const timer = setTimeout(() => socket.destroy(), VERDICT_TIMEOUT);
    try {
      socket.write('\n');
      for await (const { bytes } of framesOf(socket)) return bytes.readInt32LE(0);
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}
