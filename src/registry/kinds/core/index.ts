import type { Strategy } from '../../strategy.ts';
import { configMaps } from './config-maps.ts';
import { endpoints } from './endpoints.ts';
import { coreEvents, events } from './events.ts';
import { leases } from './leases.ts';
import { namespaces } from './namespaces.ts';
import { nodes } from './nodes.ts';
import { secrets } from './secrets.ts';
import { services } from './services/services.ts';

export const coreKinds: readonly Strategy[] = [
  configMaps,
  coreEvents,
  endpoints,
  events,
  leases,
  namespaces,
  nodes,
  secrets,
  services,
];
