import { isPodLevelResource, podRequests, type ResourceList } from '../../kube/pods.ts';
import { formatQuantity, milliValue, plainMilli, quantityValue } from '../../kube/quantity.ts';
import type { Container, PodSpec } from '../../kube/types.ts';

const NO_OTHERS: ReadonlyMap<string, number> = new Map();

/** Amounts as plain numbers: CPU in thousandths, the rest in whole units. */
export class Resources {
  cpu = 0;
  memory = 0;
  /** Most have none, and are spared a map. */
  #others: Map<string, number> | undefined;

  constructor(list?: ResourceList) {
    for (const name in list) {
      const text = list[name] as string;
      if (name === 'cpu') this.cpu = milliValue(text);
      else if (name === 'memory') this.memory = quantityValue(text);
      else this.#setOther(name, quantityValue(text));
    }
  }

  get others(): ReadonlyMap<string, number> {
    return this.#others ?? NO_OTHERS;
  }

  get(name: string): number {
    if (name === 'cpu') return this.cpu;
    return name === 'memory' ? this.memory : (this.others.get(name) ?? 0);
  }

  equals({ cpu, memory, others }: Resources): boolean {
    if (cpu !== this.cpu || memory !== this.memory || others.size !== this.others.size) return false;
    return others.size === 0 || [...others].every(([name, amount]) => this.others.get(name) === amount);
  }

  add({ cpu, memory, others }: Resources, sign: 1 | -1): void {
    this.cpu += sign * cpu;
    this.memory += sign * memory;
    if (others.size > 0) for (const [name, amount] of others) this.#setOther(name, this.get(name) + sign * amount);
  }

  #setOther(name: string, amount: number): void {
    (this.#others ??= new Map<string, number>()).set(name, amount);
  }
}

/** For the usual pod, whose requests are its containers' CPU and memory in everyday forms. Undefined for any other. */
function plainRequestsOf(
  spec: PodSpec,
  assumed: { readonly cpu: string; readonly memory: string },
): Resources | undefined {
  if (spec.initContainers || spec.resources || spec.overhead) return undefined;
  let milliCpu = 0;
  let milliBytes = 0;
  for (const { resources } of spec.containers ?? []) {
    const { requests } = resources;
    for (const name in requests) if (name !== 'cpu' && name !== 'memory') return undefined;
    milliCpu += plainMilli(requests?.cpu ?? assumed.cpu);
    milliBytes += plainMilli(requests?.memory ?? assumed.memory);
  }
  if (!Number.isSafeInteger(milliCpu) || !Number.isSafeInteger(milliBytes)) return undefined;
  const total = new Resources();
  total.cpu = milliCpu;
  total.memory = Math.ceil(milliBytes / 1000);
  return total;
}

const NO_REQUESTS = { cpu: '0', memory: '0' };

export function requestsOf(spec: PodSpec): Resources {
  const plain = plainRequestsOf(spec, NO_REQUESTS);
  if (plain) return plain;
  const totals = [...podRequests(spec)].filter(([, amount]) => amount.nanos > 0n);
  return new Resources(Object.fromEntries(totals.map(([name, amount]) => [name, formatQuantity(amount)])));
}

const NOMINAL_REQUESTS = { cpu: '100m', memory: '200Mi' };

/** For scoring, a container that asks for nothing still weighs something, or all such pods would land together. */
export function nominalRequestsOf(spec: PodSpec): Resources {
  const plain = plainRequestsOf(spec, NOMINAL_REQUESTS);
  if (plain) return plain;
  const stated = Object.keys(spec.resources?.requests ?? {}).some(isPodLevelResource) ? podRequests(spec) : undefined;
  const assumed = Object.fromEntries(Object.entries(NOMINAL_REQUESTS).filter(([name]) => !stated?.has(name)));
  const weighed = (container: Container): Container => ({
    ...container,
    resources: { requests: { ...assumed, ...container.resources.requests } },
  });
  return requestsOf({
    ...spec,
    containers: spec.containers?.map(weighed) ?? [],
    initContainers: spec.initContainers?.map(weighed),
  });
}
