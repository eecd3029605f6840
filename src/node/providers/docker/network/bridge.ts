// The Docker network of one cluster, and its addresses.
import { readFile } from 'node:fs/promises';
import { type Cidr, cidrContains, cidrSize, formatIp, ipAt, parseCidr, parseIp } from '../../../../kube/ip.ts';
import { type Engine, EngineError, type Labels, withLabels } from '../engine.ts';

export interface Network {
  readonly Id: string;
  readonly Labels: Labels;
  readonly IPAM: { readonly Config: readonly { readonly Subnet: string }[] };
}

const ATTEMPTS = 5;
const OVERLAPS = 403;

export const networksWith = (engine: Engine, filters: string): Promise<Network[]> =>
  engine.call('GET', '/networks', { query: { filters } });

function subnetOf({ IPAM }: Network): { text: string; cidr: Cidr } {
  for (const { Subnet: text } of IPAM.Config) {
    const cidr = parseCidr(text);
    if (cidr?.family === 'IPv4') return { text, cidr };
  }
  throw new Error('the engine made a network without IPv4');
}

/** The engine lets us choose addresses only in a subnet that we named, so a first network finds a free one. */
async function createNetwork(engine: Engine, Name: string, Labels: Labels): Promise<Network> {
  const create = async (IPAM?: Network['IPAM']): Promise<Network> => {
    const { Id } = await engine.call<Network>('POST', '/networks/create', { body: { Name, Labels, IPAM } });
    return engine.call('GET', `/networks/${Id}`);
  };
  for (let attempt = 1; ; attempt++) {
    const trial = await create();
    await engine.call('DELETE', `/networks/${trial.Id}`);
    try {
      return await create({ Config: [{ Subnet: subnetOf(trial).text }] });
    } catch (error) {
      if (attempt === ATTEMPTS || !(error instanceof EngineError && error.status === OVERLAPS)) throw error;
    }
  }
}

export class Bridge {
  readonly id: string;
  readonly gateway: string;
  /** Whether this process can reach it. Where the engine runs in a VM, the same addresses are someone else's. */
  readonly isLocal: boolean;
  readonly #subnet: Cidr;
  /** Each address's pod, by uid. */
  readonly #holders = new Map<string, string>();
  #last = 0;

  static async open(engine: Engine, name: string, labels: Labels): Promise<Bridge> {
    const [found] = await networksWith(engine, withLabels(labels));
    const network = found ?? (await createNetwork(engine, name, labels));
    const devices = await readFile('/proc/net/dev', 'utf8').catch(() => '');
    return new Bridge(network, devices.includes(`br-${network.Id.slice(0, 12)}:`));
  }

  private constructor(network: Network, isLocal: boolean) {
    this.id = network.Id;
    this.isLocal = isLocal;
    this.#subnet = subnetOf(network).cidr;
    this.gateway = formatIp(ipAt(this.#subnet, 1));
  }

  /** Whether a pod may have this address. */
  holds(address: string): boolean {
    const ip = parseIp(address);
    return ip !== undefined && formatIp(ip) === address && address !== this.gateway && cidrContains(this.#subnet, ip);
  }

  reserve(ip: string, uid: string): void {
    if (this.holds(ip)) this.#holders.set(ip, uid);
  }

  release(uid: string): void {
    for (const [ip, holder] of this.#holders) if (holder === uid) this.#holders.delete(ip);
  }

  /** The address that the pod has, or else the next in turn, so that one is not soon used again. */
  addressFor(uid: string): string {
    for (const [ip, holder] of this.#holders) if (holder === uid) return ip;
    const usable = Number(cidrSize(this.#subnet)) - 3;
    for (let tries = 0; tries < usable; tries++) {
      const ip = formatIp(ipAt(this.#subnet, 2 + (this.#last++ % usable)));
      if (this.#holders.has(ip)) continue;
      this.#holders.set(ip, uid);
      return ip;
    }
    throw new Error("no IP addresses available in the cluster's Docker network");
  }
}
