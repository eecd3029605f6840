// Assigning a pod to a node, through `pods/binding` or the older `bindings` resource.
import { withCondition } from '../../../kube/conditions.ts';
import { badRequest, conflict, StatusError } from '../../../kube/errors.ts';
import { describeFieldErrors, Field } from '../../../kube/field.ts';
import { copyWith, quote, withField } from '../../../kube/json.ts';
import { Latest } from '../../../kube/latest.ts';
import { type Binding, Pod, type PodStatus } from '../../../kube/types.ts';
import type { RequestContext } from '../../context.ts';

export const CREATED = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', code: 201 } as const;

const PRECONDITIONS = [
  { key: 'uid', label: 'UID' },
  { key: 'resourceVersion', label: 'ResourceVersion' },
] as const;

const boundStatus = (): Latest<PodStatus> => new Latest();

/** The real server reports a malformed binding as a failure of its own. */
function requireTarget({ target: { kind, name } }: Binding): string {
  const at = Field.root().child('target');
  if (kind && kind !== 'Node') at.child('kind').notSupported(kind, ['Node', '<empty>']);
  if (!name) at.child('name').required();
  if (!name || at.errors.length > 0) throw new StatusError(500, '', describeFieldErrors(at.errors));
  return name;
}

function requirePreconditions({ metadata: wanted }: Binding, { metadata }: Pod): void {
  for (const { key, label } of PRECONDITIONS) {
    if (!wanted[key] || wanted[key] === metadata[key]) continue;
    const failure = `Precondition failed: ${label} in precondition: ${wanted[key]}, ${label} in object meta: ${metadata[key]}`;
    const place = `Key: /registry/pods/${metadata.namespace}/${metadata.name}, ResourceVersion: 0`;
    throw conflict(
      Pod,
      metadata.name,
      `StorageError: invalid object, Code: 4, ${place}, AdditionalErrorMsg: ${failure}`,
    );
  }
}

function whyNotBindable({ metadata, spec }: Pod): string | undefined {
  if (metadata.deletionTimestamp) return 'is being deleted, cannot be assigned to a host';
  if (spec.nodeName) return `is already assigned to node ${quote(spec.nodeName)}`;
  return spec.schedulingGates && 'has non-empty .spec.schedulingGates';
}

export async function bind(binding: Binding, { call, dryRun, services }: RequestContext): Promise<object> {
  const { annotations } = binding.metadata;
  const name = binding.metadata.name || '';
  if (call.subresource !== '' && call.name !== name)
    throw badRequest('name in URL does not match name in Binding object');
  const nodeName = requireTarget(binding);
  if (name === '') throw badRequest('Name parameter required.');
  const scheduled = {
    type: 'PodScheduled',
    status: 'True',
    lastProbeTime: null,
    lastTransitionTime: services.clock.timestamp(),
  };
  const assign = (pod: Pod): Pod => {
    requirePreconditions(binding, pod);
    const obstacle = whyNotBindable(pod);
    if (obstacle) throw conflict({ group: '', plural: 'pods/binding' }, name, `pod ${name} ${obstacle}`);
    const { metadata, spec, status } = pod;
    return copyWith(pod, {
      metadata: annotations ? { ...metadata, annotations: { ...metadata.annotations, ...annotations } } : metadata,
      spec: withField(spec, 'nodeName', nodeName),
      status: services
        .once(boundStatus)
        .share(withField(status, 'conditions', withCondition(status.conditions, scheduled))),
    });
  };
  await services.writes.change(Pod, { namespace: call.namespace, name }, assign, dryRun);
  return CREATED;
}
