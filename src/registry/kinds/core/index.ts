import type { Strategy } from '../../strategy.ts';
import { componentStatuses } from './component-statuses.ts';
import { configMaps } from './config-maps.ts';
import { endpoints } from './endpoints.ts';
import { coreEvents, events } from './events.ts';
import { leases } from './leases.ts';
import { limitRanges } from './limit-ranges.ts';
import { namespaces } from './namespaces.ts';
import { nodes } from './nodes.ts';
import { resourceQuotas } from './resource-quotas.ts';
import { secrets } from './secrets.ts';
import { services } from './services/services.ts';
import { persistentVolumeClaims } from './volumes/claims.ts';
import { persistentVolumes } from './volumes/volumes.ts';

export const coreKinds: readonly Strategy[] = [
  componentStatuses,
  configMaps,
  coreEvents,
  endpoints,
  events,
  leases,
  limitRanges,
  namespaces,
  nodes,
  persistentVolumeClaims,
  persistentVolumes,
  resourceQuotas,
  secrets,
  services,
];
