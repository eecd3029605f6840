import type { Adapter } from '../adapter.ts';
import { Answer, bearerTokenIn, operation } from '../http/operation.ts';
import { isKnownCaller } from '../model/callers.ts';
import type { Reason } from '../model/errors.ts';
import { CLUSTER_OPERATIONS } from './clusters.ts';
import { machineType } from './machines.ts';
import { NODE_POOL_OPERATIONS } from './node-pools.ts';
import { OPERATION_OPERATIONS } from './operations.ts';
import { DEFAULT_MACHINE_TYPE } from './pool-document.ts';

const CALLER = 'kubetwin@example.com';
const METADATA_SERVER = /^\/computeMetadata\//;

const ERRORS: Readonly<Record<Reason, readonly [number, string]>> = {
  malformed: [400, 'INVALID_ARGUMENT'],
  invalid: [400, 'INVALID_ARGUMENT'],
  forbidden: [403, 'PERMISSION_DENIED'],
  notFound: [404, 'NOT_FOUND'],
  exists: [409, 'ALREADY_EXISTS'],
  busy: [400, 'FAILED_PRECONDITION'],
  precondition: [400, 'FAILED_PRECONDITION'],
  notImplemented: [501, 'UNIMPLEMENTED'],
  internal: [500, 'INTERNAL'],
};

export const gke: Adapter = {
  name: 'gke',
  operations: [
    ...CLUSTER_OPERATIONS,
    ...NODE_POOL_OPERATIONS,
    ...OPERATION_OPERATIONS,
    // gcloud asks Service Usage before it creates a cluster.
    operation('GetService', 'GET /v1/projects/{project+}/services/container.googleapis.com', (call) => ({
      name: `projects/${call.param('project')}/services/container.googleapis.com`,
      state: 'ENABLED',
    })),
  ],
  claims: ({ path }) => /^(\/\w+)?\/v\d\w*\/projects\//.test(path) || METADATA_SERVER.test(path),
  refusal({ reason, message }, { path }) {
    // A 404 from the metadata server tells gcloud that it is not on Compute Engine.
    const [code, status] = ERRORS[METADATA_SERVER.test(path) && reason === 'notImplemented' ? 'notFound' : reason];
    return new Answer(code, { error: { code, message, status } });
  },
  credentialIn: ({ headers }) => bearerTokenIn(headers),
  usernameOf: (token, _cluster, resources) => (isKnownCaller(resources, 'gke', token) ? CALLER : undefined),
  machineOf: machineType,
  defaultMachineType: DEFAULT_MACHINE_TYPE,
  identityOf({ name: pool, site, machineType: type }, { accelerator }, { clusterName, index, zone, poolDigest }) {
    const name = `gke-${clusterName.slice(0, 20)}-${pool.slice(0, 16)}-${poolDigest.slice(0, 8)}-${index.toString(36).padStart(4, '0')}`;
    return {
      name,
      providerID: `gce://${site.owner}/${zone}/${name}`,
      labels: {
        'cloud.google.com/machine-family': type.split('-', 1).join(),
        'topology.gke.io/zone': zone,
        ...(accelerator && { 'cloud.google.com/gke-accelerator': accelerator.model }),
      },
    };
  },
};
