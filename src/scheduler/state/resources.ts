import { isPodLevelResource, podRequests, type ResourceList } from '../../kube/pods.ts';
import { formatQuantity, milliValue, quantityValue } from '../../kube/quantity.ts';
import type { Container, PodSpec } from '../../kube/types.ts';

/** Amounts as plain numbers: CPU in thousandths, the rest in whole units. */
export class Resources {
  cpu = 0;
  memory = 0;
  readonly others = new Map<string, number>();

  constructor(list?: ResourceList) {
    for (const name in list) {
      const text = list[name] as string;
      if (name === 'cpu') this.cpu = milliValue(text);
      else if (name === 'memory') this.memory = quantityValue(text);
      else this.others.set(name, quantityValue(text));
    }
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
    if (others.size > 0) for (const [name, amount] of others) this.others.set(name, this.get(name) + sign * amount);
  }
}

export function requestsOf(spec: PodSpec): Resources {
  const totals = [...podRequests(spec)].filter(([, amount]) => amount.nanos > 0n);
  return new Resources(Object.fromEntries(totals.map(([name, amount]) => [name, formatQuantity(amount)])));
}

const NOMINAL_REQUESTS = { cpu: '100m', memory: '200Mi' };

/** For scoring, a container that asks for nothing still weighs something, or all such pods would land together. */
export function nominalRequestsOf(spec: PodSpec): Resources {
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
