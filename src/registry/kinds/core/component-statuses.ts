import { ComponentStatus, type StoredMeta } from '../../../kube/types.ts';
import { nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';

const { kind, apiVersion } = ComponentStatus;

/** They all live in this process, so they are healthy whenever it answers. */
const COMPONENTS: readonly ComponentStatus[] = ['controller-manager', 'scheduler', 'etcd-0'].map((name) => ({
  kind,
  apiVersion,
  metadata: { name } as StoredMeta,
  conditions: [{ type: 'Healthy', status: 'True', message: 'ok' }],
}));

export const componentStatuses: Strategy<ComponentStatus> = defineKind(ComponentStatus, {
  deprecation: 'v1 ComponentStatus is deprecated in v1.19+',
  compute: () => COMPONENTS,
  columns: [
    nameColumn,
    { name: 'Status', cell: ({ conditions }) => (conditions?.[0]?.status === 'True' ? 'Healthy' : 'Unhealthy') },
    { name: 'Message', cell: ({ conditions }) => conditions?.[0]?.message ?? '' },
    { name: 'Error', cell: ({ conditions }) => conditions?.[0]?.error ?? '' },
  ],
});
