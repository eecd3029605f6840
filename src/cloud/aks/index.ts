import type { Adapter } from '../adapter.ts';
import { Answer } from '../http/operation.ts';
import type { Reason } from '../model/errors.ts';
import { AGENT_POOL_OPERATIONS } from './agent-pools.ts';
import { CLUSTER_OPERATIONS } from './clusters.ts';
import { TRACKING_OPERATIONS } from './common.ts';
import { vmSize } from './machines.ts';
import { MAINTENANCE_OPERATIONS } from './maintenance.ts';
import { DEFAULT_VM_SIZE } from './pool-document.ts';
import { GROUP_OPERATIONS } from './resource-groups.ts';
import { SIGN_IN_OPERATIONS } from './sign-in.ts';
import { holderOf } from './tokens.ts';

const ERRORS: Readonly<Record<Reason, readonly [number, string]>> = {
  malformed: [400, 'InvalidRequestContent'],
  invalid: [400, 'InvalidParameter'],
  forbidden: [403, 'AuthorizationFailed'],
  notFound: [404, 'ResourceNotFound'],
  exists: [409, 'Conflict'],
  busy: [409, 'OperationNotAllowed'],
  precondition: [400, 'OperationNotAllowed'],
  notImplemented: [501, 'NotImplemented'],
  internal: [500, 'InternalError'],
};

export const aks: Adapter = {
  name: 'aks',
  operations: [
    ...CLUSTER_OPERATIONS,
    ...AGENT_POOL_OPERATIONS,
    ...MAINTENANCE_OPERATIONS,
    ...GROUP_OPERATIONS,
    ...TRACKING_OPERATIONS,
    ...SIGN_IN_OPERATIONS,
  ],
  claims: ({ path, query }) => query.has('api-version') || /^\/(subscriptions|metadata|adfs)\b/i.test(path),
  refusal: ({ reason, message, code = ERRORS[reason][1] }) =>
    new Answer(ERRORS[reason][0], { error: { code, message } }),
  usernameOf: holderOf,
  machineOf: vmSize,
  defaultMachineType: DEFAULT_VM_SIZE,
  identityOf({ name, site }, { accelerator }, { index, poolDigest }) {
    const scaleSet = `aks-${name}-${String(Number.parseInt(poolDigest.slice(0, 6), 16)).padStart(8, '0')}-vmss`;
    return {
      name: scaleSet + (index - 1).toString(36).padStart(6, '0'),
      providerID: `azure://${site.owner}/providers/Microsoft.Compute/virtualMachineScaleSets/${scaleSet}/virtualMachines/${index - 1}`,
      labels: { ...(accelerator && { 'kubernetes.azure.com/accelerator': 'nvidia' }) },
    };
  },
};
