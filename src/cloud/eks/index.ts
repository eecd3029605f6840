import type { Adapter, NodeIdentity } from '../adapter.ts';
import { Answer } from '../http/operation.ts';
import { isKnownCaller } from '../model/callers.ts';
import type { Reason } from '../model/errors.ts';
import { ACCESS_OPERATIONS } from './access-entries.ts';
import { ADDON_OPERATIONS } from './addons.ts';
import { CLUSTER_OPERATIONS } from './clusters.ts';
import { CALLER_ARN, privateDnsName, signatureOf } from './common.ts';
import { FARGATE_OPERATIONS } from './fargate-profiles.ts';
import { instanceType } from './machines.ts';
import { DEFAULT_INSTANCE_TYPE } from './nodegroup-document.ts';
import { NODEGROUP_OPERATIONS } from './nodegroups.ts';
import { actionOf, queryRefusal, STS_OPERATIONS } from './sts.ts';
import { TAG_OPERATIONS } from './tags.ts';
import { UPDATE_OPERATIONS } from './updates.ts';

const TOKEN_PREFIX = 'k8s-aws-v1.';

const ERRORS: Readonly<Record<Reason, readonly [number, string]>> = {
  malformed: [400, 'InvalidParameterException'],
  invalid: [400, 'InvalidParameterException'],
  forbidden: [403, 'AccessDeniedException'],
  notFound: [404, 'ResourceNotFoundException'],
  exists: [409, 'ResourceInUseException'],
  busy: [409, 'ResourceInUseException'],
  precondition: [400, 'InvalidRequestException'],
  notImplemented: [501, 'NotImplementedException'],
  internal: [500, 'ServerException'],
};

/** The token is a presigned STS URL. It is only read, never fetched. */
function accessKeyIdIn(token: string): string | undefined {
  if (!token.startsWith(TOKEN_PREFIX)) return undefined;
  const url = Buffer.from(token.slice(TOKEN_PREFIX.length), 'base64url').toString();
  return new URLSearchParams(url.slice(url.indexOf('?') + 1)).get('X-Amz-Credential')?.split('/', 1)[0];
}

export const eks: Adapter = {
  name: 'eks',
  operations: [
    ...CLUSTER_OPERATIONS,
    ...NODEGROUP_OPERATIONS,
    ...UPDATE_OPERATIONS,
    ...FARGATE_OPERATIONS,
    ...ADDON_OPERATIONS,
    ...ACCESS_OPERATIONS,
    ...TAG_OPERATIONS,
    ...STS_OPERATIONS,
  ],
  claims: (request) => signatureOf(request).accessKeyId !== undefined || /^\/(clusters|tags)\b/.test(request.path),
  refusal({ reason, message, code = ERRORS[reason][1] }, request) {
    const [status] = ERRORS[reason];
    if (actionOf(request) !== null) return queryRefusal(status, code, message);
    return new Answer(status, { code, message }, { 'x-amzn-errortype': code });
  },
  credentialIn: (request) => signatureOf(request).accessKeyId,
  usernameOf(token, _cluster, resources) {
    const accessKeyId = accessKeyIdIn(token);
    return accessKeyId && isKnownCaller(resources, 'eks', accessKeyId) ? CALLER_ARN : undefined;
  },
  machineOf: instanceType,
  defaultMachineType: DEFAULT_INSTANCE_TYPE,
  identityOf: ({ site }, { accelerator }, { index, zone, address, poolDigest }): NodeIdentity => ({
    name: privateDnsName(address, site.region),
    providerID: `aws:///${zone}/i-0${poolDigest.slice(0, 11)}${index.toString(16).padStart(5, '0')}`,
    labels: accelerator ? { 'k8s.amazonaws.com/accelerator': `nvidia-${accelerator.model.toLowerCase()}` } : {},
  }),
};
