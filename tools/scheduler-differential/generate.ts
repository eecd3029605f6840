// Makes small clusters, and pods with constraints to place on them.
import { Random } from '../../src/clock/random.ts';
import type { Draft } from '../../src/kube/kind.ts';
import type {
  Affinity,
  Container,
  Node,
  NodeSelectorTerm,
  Pod,
  PodAffinity,
  PodAffinityTerm,
  PodSpec,
  TopologySpreadConstraint,
} from '../../src/kube/types.ts';

export interface Case {
  readonly nodes: readonly Draft<Node>[];
  /** Already bound. */
  readonly residents: readonly Draft<Pod>[];
  /** Each is tried alone. Only the last may preempt. */
  readonly probes: readonly Draft<Pod>[];
}

export const NAMESPACES = ['north', 'south'];
export const PRIORITIES = { low: 10, middle: 20, high: 30 };
/** In each namespace, a Service selects the first of these and a budget guards the second. */
export const APPS = ['web', 'db', 'cache'];

const HOST = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';
const ZONES = ['a', 'b', 'c'];
const GPU = 'example.test/gpu';
const IMAGES = ['example.test/one:1', 'example.test/two', 'example.test/three:3'];
const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'PreferNoSchedule'];

class Generator {
  readonly #random: Random;

  constructor(seed: number) {
    this.#random = new Random(seed);
  }

  case(number: number): Case {
    const names = this.#several(2, 7, (i) => `case-${number}-node-${i}`);
    const probes = this.#several(3, 3, (i) => this.#pod(`case-${number}-probe-${i}`, this.#constraints(names)));
    const residents = this.#several(0, 3 * names.length, (i) =>
      this.#pod(`case-${number}-resident-${i}`, {
        nodeName: this.#pick(names),
        priorityClassName: this.#pick([undefined, 'low', 'middle', 'high']),
        affinity: this.#maybe(0.25, () => this.#podAffinity()),
      }),
    );
    const preemptor = this.#pod(`case-${number}-preemptor`, {
      ...this.#maybe(0.5, () => this.#constraints(names)),
      priorityClassName: this.#pick(['middle', 'high']),
      containers: [
        { name: 'app', image: IMAGES[0], resources: { requests: { cpu: this.#pick(['2', '3500m', '4']) } } },
      ],
    });
    return { nodes: names.map((name) => this.#node(name)), residents, probes: [...probes, preemptor] };
  }

  #pick<T>(items: readonly T[]): T {
    return items[this.#random.below(items.length)] as T;
  }

  #maybe<T>(chance: number, make: () => T): T | undefined {
    return this.#random.fraction() < chance ? make() : undefined;
  }

  #several<T>(least: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: least + this.#random.below(most - least + 1) }, (_, i) => make(i));
  }

  #node(name: string): Draft<Node> {
    const allocatable = {
      cpu: this.#pick(['2', '4', '4', '7500m']),
      memory: this.#pick(['4Gi', '8Gi', '15000Mi']),
      pods: this.#pick(['3', '20', '20', '20']),
      [GPU]: this.#maybe(0.4, () => this.#pick(['1', '2'])),
    };
    const labels = {
      [HOST]: name,
      [ZONE]: this.#maybe(0.9, () => this.#pick(ZONES)),
      disk: this.#maybe(0.6, () => this.#pick(['ssd', 'hdd'])),
      rank: String(this.#random.below(10)),
    };
    return {
      metadata: { name, labels },
      spec: {
        unschedulable: this.#maybe(0.07, () => true),
        taints: this.#maybe(0.3, () =>
          ['team', 'spot']
            .slice(this.#random.below(2))
            .map((key) => ({ key, value: 'x', effect: this.#pick(EFFECTS) })),
        ),
      },
      status: {
        capacity: allocatable,
        allocatable,
        images: this.#maybe(0.3, () => [
          { names: [this.#pick([...IMAGES, 'example.test/two:latest'])], sizeBytes: 700_000_000 },
        ]),
      },
    };
  }

  #container(name: string): Draft<Container> {
    return {
      name,
      image: this.#pick(IMAGES),
      ports: this.#maybe(0.1, () => [
        {
          containerPort: 80,
          hostPort: name === 'app' ? 80 : 81,
          protocol: this.#pick(['TCP', 'TCP', 'UDP']),
          hostIP: this.#pick([undefined, '192.0.2.1', '192.0.2.2']),
        },
      ]),
      resources: {
        requests: {
          cpu: this.#maybe(0.8, () => this.#pick(['0', '100m', '250m', '700m', '1', '1500m'])),
          memory: this.#maybe(0.7, () => this.#pick(['64Mi', '500M', '1Gi', '3Gi'])),
        },
        limits: this.#maybe(0.08, () => ({ [GPU]: '1' })),
      },
    };
  }

  #pod(name: string, spec: Draft<PodSpec>): Draft<Pod> {
    return {
      metadata: {
        name,
        namespace: this.#pick([...NAMESPACES, 'north', 'north']),
        labels: { app: this.#pick(APPS), track: this.#pick(['old', 'new']) },
      },
      spec: {
        containers: ['app', 'helper'].slice(0, this.#pick([1, 1, 2])).map((each) => this.#container(each)),
        initContainers: this.#maybe(0.15, () => [
          { ...this.#container('init'), restartPolicy: this.#pick([undefined, 'Always']) },
        ]),
        automountServiceAccountToken: false,
        ...spec,
      },
    };
  }

  #constraints(nodeNames: readonly string[]): Draft<PodSpec> {
    const nodeAffinity = this.#maybe(0.35, () => ({
      requiredDuringSchedulingIgnoredDuringExecution: this.#maybe(0.5, () => ({
        nodeSelectorTerms: this.#several(1, 2, () => this.#nodeTerm(nodeNames)),
      })),
      preferredDuringSchedulingIgnoredDuringExecution: this.#several(0, 2, () => ({
        weight: this.#weight(),
        preference: this.#nodeTerm(nodeNames),
      })),
    }));
    return {
      nodeSelector: this.#maybe(0.1, () => ({ disk: 'ssd' })),
      tolerations: this.#maybe(0.4, () => [
        this.#pick([
          { operator: 'Exists' },
          { key: 'team', value: 'x' },
          { key: 'spot', operator: 'Exists', effect: this.#pick(EFFECTS) },
        ]),
      ]),
      affinity: { nodeAffinity, ...this.#maybe(0.45, () => this.#podAffinity()) },
      topologySpreadConstraints: this.#maybe(0.45, () =>
        this.#pick([[HOST], [ZONE], [ZONE, HOST], ['disk', ZONE]]).map((key) => this.#spread(key)),
      ),
    };
  }

  #weight(): number {
    return 1 + this.#random.below(100);
  }

  #nodeTerm(nodeNames: readonly string[]): Draft<NodeSelectorTerm> {
    const operator = this.#pick(['In', 'NotIn']);
    return this.#pick<Draft<NodeSelectorTerm>>([
      { matchExpressions: [{ key: ZONE, operator, values: [this.#pick(ZONES), this.#pick(ZONES)] }] },
      { matchExpressions: [{ key: 'disk', operator: this.#pick(['Exists', 'DoesNotExist']) }] },
      { matchExpressions: [{ key: 'rank', operator: this.#pick(['Gt', 'Lt']), values: ['4'] }] },
      { matchFields: [{ key: 'metadata.name', operator, values: [this.#pick(nodeNames)] }] },
    ]);
  }

  #selector(): Draft<PodAffinityTerm['labelSelector']> {
    const app = this.#pick(APPS);
    const expression = { key: 'app', operator: this.#pick(['In', 'NotIn']), values: [app, this.#pick(APPS)] };
    return this.#pick([
      { matchLabels: { app } },
      { matchLabels: { app } },
      { matchLabels: { app } },
      { matchExpressions: [expression] },
      {},
    ]);
  }

  #podAffinity(): Draft<Affinity> {
    const term = (): Draft<PodAffinityTerm> => ({
      topologyKey: this.#pick([HOST, ZONE, 'disk']),
      labelSelector: this.#maybe(0.95, () => this.#selector()),
      namespaces: this.#maybe(0.15, () => [this.#pick(NAMESPACES)]),
      namespaceSelector: this.#maybe(0.2, () =>
        this.#pick([{}, { matchLabels: { 'kubernetes.io/metadata.name': 'south' } }]),
      ),
    });
    const rules = (): Draft<PodAffinity> => ({
      requiredDuringSchedulingIgnoredDuringExecution: this.#maybe(0.4, () => this.#several(1, 2, term)),
      preferredDuringSchedulingIgnoredDuringExecution: this.#several(0, 2, () => ({
        weight: this.#weight(),
        podAffinityTerm: term(),
      })),
    });
    return { podAffinity: this.#maybe(0.55, rules), podAntiAffinity: this.#maybe(0.65, rules) };
  }

  #spread(topologyKey: string): Draft<TopologySpreadConstraint> {
    const isHard = this.#pick([true, false]);
    return {
      topologyKey,
      maxSkew: this.#pick([1, 1, 2]),
      whenUnsatisfiable: isHard ? 'DoNotSchedule' : 'ScheduleAnyway',
      labelSelector: this.#selector(),
      minDomains: this.#maybe(isHard ? 0.2 : 0, () => 3),
      matchLabelKeys: this.#maybe(0.15, () => ['track']),
      nodeAffinityPolicy: this.#pick([undefined, undefined, 'Ignore']),
      nodeTaintsPolicy: this.#pick([undefined, undefined, 'Honor']),
    };
  }
}

export function generate(seed: number, count: number): Case[] {
  const generator = new Generator(seed);
  // Through JSON, which drops the fields that chance left undefined.
  return Array.from({ length: count }, (_, i) => JSON.parse(JSON.stringify(generator.case(i + 1))) as Case);
}
