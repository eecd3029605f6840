import { formatSelector, selectorOf } from '../../../kube/selectors.ts';
import type { LabelSelector, PodTemplateSpec } from '../../../kube/types.ts';
import { NONE } from '../../columns.ts';
import type { Column } from '../../strategy.ts';

interface Selecting {
  readonly spec: { readonly selector?: LabelSelector | null };
}

export const selectorText = ({ spec }: Selecting): string => formatSelector(selectorOf(spec.selector));

export const selectorColumn: Column<Selecting> = {
  name: 'Selector',
  priority: 1,
  cell: (object) => selectorText(object) || NONE,
};

export function containerColumns<T>(templateOf: (object: T) => PodTemplateSpec | undefined): Column<T>[] {
  const list = (object: T, key: 'name' | 'image'): string =>
    templateOf(object)
      ?.spec.containers?.map((container) => container[key])
      .join(',') ?? '';
  return [
    { name: 'Containers', priority: 1, cell: (object) => list(object, 'name') },
    { name: 'Images', priority: 1, cell: (object) => list(object, 'image') },
  ];
}

interface Replicated {
  readonly spec: { readonly replicas?: number };
  readonly status: { readonly replicas?: number; readonly readyReplicas?: number };
}

export const readyColumn: Column<Replicated> = {
  name: 'Ready',
  cell: ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas ?? 0}`,
};

export const replicaColumns: readonly Column<Replicated>[] = [
  { name: 'Desired', type: 'integer', cell: ({ spec }) => spec.replicas ?? 0 },
  { name: 'Current', type: 'integer', cell: ({ status }) => status.replicas ?? 0 },
  { name: 'Ready', type: 'integer', cell: ({ status }) => status.readyReplicas ?? 0 },
];
