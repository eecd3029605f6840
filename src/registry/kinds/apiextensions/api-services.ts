import { findCondition } from '../../../kube/conditions.ts';
import type { Field } from '../../../kube/field.ts';
import { withValueAt } from '../../../kube/json.ts';
import {
  dns1035LabelProblems,
  dnsSubdomainProblems,
  pathSegmentProblems,
  portNumberProblems,
} from '../../../kube/names.ts';
import { APIService, type APIServiceSpec } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { onlyStatusChanged } from '../../custom/definition.ts';
import { alwaysAvailable } from '../../custom/local-api-services.ts';
import { defineKind } from '../../strategy.ts';
import { checkOneOf } from '../../validation/meta.ts';

const MAX_GROUP_PRIORITY = 20_000;
const MAX_VERSION_PRIORITY = 1000;

function checkBackend({ service, caBundle, insecureSkipTLSVerify }: APIServiceSpec, at: Field): void {
  if (!service) {
    if (caBundle)
      at.child('caBundle').invalid(
        `${Buffer.byteLength(caBundle, 'base64')} bytes`,
        'local APIServices may not have a caBundle',
      );
    if (insecureSkipTLSVerify)
      at.child('insecureSkipTLSVerify').invalid(true, 'local APIServices may not have insecureSkipTLSVerify');
    return;
  }
  for (const field of ['namespace', 'name'] as const) if (!service[field]) at.child('service').child(field).required();
  const problems = portNumberProblems(service.port ?? 0);
  if (problems.length > 0)
    at.child('service')
      .child('port')
      .invalid(service.port, `port is not valid: ${problems.join(', ')}`);
  if (insecureSkipTLSVerify && caBundle)
    at.child('insecureSkipTLSVerify').invalid(true, 'may not be true if caBundle is present');
}

function validate({ metadata: { name }, spec }: APIService, root: Field): void {
  const { group = '', version = '', groupPriorityMinimum, versionPriority } = spec;
  const at = root.child('spec');
  if (name && pathSegmentProblems(name).length === 0 && name !== `${version}.${group}`) {
    root
      .child('metadata')
      .child('name')
      .invalid(name, `must be \`spec.version+"."+spec.group\`: "${version}.${group}"`);
  }
  if (group !== '') at.child('group').invalidIf(group, dnsSubdomainProblems(group));
  else if (version !== 'v1') at.child('group').required('only v1 may have an empty group and it better be legacy kube');
  at.child('version').invalidIf(version, dns1035LabelProblems(version));
  if (groupPriorityMinimum <= 0 || groupPriorityMinimum > MAX_GROUP_PRIORITY) {
    at.child('groupPriorityMinimum').invalid(
      groupPriorityMinimum,
      `must be positive and less than ${MAX_GROUP_PRIORITY}`,
    );
  }
  if (versionPriority <= 0 || versionPriority > MAX_VERSION_PRIORITY) {
    at.child('versionPriority').invalid(versionPriority, `must be positive and less than ${MAX_VERSION_PRIORITY}`);
  }
  checkBackend(spec, at);
}

function availability({ status }: APIService): string {
  const { status: available = 'Unknown', reason } = findCondition(status.conditions, 'Available') ?? {};
  return available !== 'True' && reason ? `${available} (${reason})` : available;
}

export const apiServices = defineKind(APIService, {
  nameRule: pathSegmentProblems,
  versionRequired: true,
  setDefaults: (object) =>
    object.spec.service ? withValueAt(object, ['spec', 'service', 'port'], object.spec.service.port ?? 443) : object,
  prepareForCreate: (object, { services }) =>
    object.spec.service ? object : { ...object, status: { conditions: [alwaysAvailable(services.clock.now())] } },
  validate,
  columns: [
    nameColumn,
    { name: 'Service', cell: ({ spec: { service } }) => (service ? `${service.namespace}/${service.name}` : 'Local') },
    { name: 'Available', cell: availability },
    ageColumn,
  ],
  endpoints: {
    status: {
      ignores: [['metadata'], ['spec']],
      prepare: onlyStatusChanged,
      validate({ status: { conditions = [] } }: APIService, _, at) {
        for (const [index, { status }] of conditions.entries()) {
          checkOneOf(
            status,
            ['True', 'False', 'Unknown'],
            at.child('status').child('conditions').index(index).child('status'),
          );
        }
      },
    },
  },
});
