import type { Adapter } from './adapter.ts';
import { aks } from './aks/index.ts';
import { eks } from './eks/index.ts';
import { gke } from './gke/index.ts';
import type { CloudName } from './model/resource.ts';

export const ADAPTERS: Readonly<Record<CloudName, Adapter>> = { eks, gke, aks };
