import { authControllers } from './auth/index.ts';
import type { Controller } from './controller.ts';
import { garbageControllers } from './garbage/index.ts';
import { networkControllers } from './network/index.ts';
import { nodeControllers } from './nodes/index.ts';
import { policyStatusController } from './policy-status.ts';
import { resourceQuotaController } from './resource-quota.ts';
import { storageControllers } from './storage/index.ts';
import { resourceClaims } from './resource-claims.ts';
import { workloadControllers } from './workloads/index.ts';

export const CONTROLLERS: readonly Controller[] = [
  ...authControllers,
  ...workloadControllers,
  ...garbageControllers,
  ...networkControllers,
  resourceClaims,
  ...storageControllers,
  ...nodeControllers,
  resourceQuotaController,
  policyStatusController,
];
