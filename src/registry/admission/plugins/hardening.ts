// Small optional plugins that managed clusters often switch on.
import { aggregate, describeFieldErrors, Field } from '../../../kube/field.ts';
import { withField } from '../../../kube/json.ts';
import { allContainers, isExtendedResource } from '../../../kube/pods.ts';
import { Pod, Service } from '../../../kube/types.ts';
import { editAllContainers } from '../../kinds/pods/edit.ts';
import type { AdmissionRequest } from '../admission.ts';
import { onCreate, onUpdate, type Plugin, refusal } from '../plugin.ts';

const hasNewImage = (pod: Pod, old: Pod | undefined): boolean =>
  !old || allContainers(pod.spec).some(({ image }) => !allContainers(old.spec).some((each) => each.image === image));

function pullAlways(pod: Pod, _: AdmissionRequest, old?: Pod): Pod {
  if (!hasNewImage(pod, old)) return pod;
  return withField(
    pod,
    'spec',
    editAllContainers(pod.spec, (container) => withField(container, 'imagePullPolicy', 'Always')),
  );
}

function checkPullPolicies(pod: Pod, request: AdmissionRequest, old?: Pod): void {
  if (!hasNewImage(pod, old)) return;
  const at = Field.root().child('spec');
  for (const list of ['initContainers', 'containers', 'ephemeralContainers'] as const) {
    for (const [index, { imagePullPolicy }] of (pod.spec[list] ?? []).entries()) {
      if (imagePullPolicy !== 'Always')
        at.child(list).index(index).child('imagePullPolicy').notSupported(imagePullPolicy, ['Always']);
    }
  }
  const refusals = at.errors.map((error) => refusal(request, describeFieldErrors([error])).message);
  if (refusals.length > 0) throw refusal(request, aggregate(refusals));
}

export const alwaysPullImages: Plugin = {
  name: 'AlwaysPullImages',
  optional: true,
  mutate: [onCreate(Pod, pullAlways), onUpdate(Pod, pullAlways)],
  validate: [onCreate(Pod, checkPullPolicies), onUpdate(Pod, checkPullPolicies)],
};

function tolerateExtendedResources(pod: Pod): Pod {
  const { tolerations = [] } = pod.spec;
  const names = allContainers(pod.spec).flatMap(({ resources }) => Object.keys(resources.requests ?? {}));
  const added = [...new Set(names.filter(isExtendedResource))]
    .sort()
    .filter(
      (name) =>
        !tolerations.some(
          ({ key, operator, effect }) => key === name && operator === 'Exists' && effect === 'NoSchedule',
        ),
    )
    .map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }));
  return added.length === 0 ? pod : { ...pod, spec: { ...pod.spec, tolerations: tolerations.concat(added) } };
}

export const extendedResourceToleration: Plugin = {
  name: 'ExtendedResourceToleration',
  optional: true,
  mutate: [onCreate(Pod, tolerateExtendedResources), onUpdate(Pod, tolerateExtendedResources)],
};

function checkExternalIps({ spec: { externalIPs = [] } }: Service, request: AdmissionRequest, old?: Service): void {
  if (externalIPs.every((ip) => old?.spec.externalIPs?.includes(ip))) return;
  throw refusal(request, 'Use of external IPs is denied by admission control');
}

export const denyServiceExternalIps: Plugin = {
  name: 'DenyServiceExternalIPs',
  optional: true,
  validate: [onCreate(Service, checkExternalIps), onUpdate(Service, checkExternalIps)],
};
