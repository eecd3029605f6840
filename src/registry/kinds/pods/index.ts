import { equal } from '../../../kube/json.ts';
import { isTerminal } from '../../../kube/pods.ts';
import { formatSelector, selectorOfLabels } from '../../../kube/selectors.ts';
import { Binding, Pod, PodTemplate } from '../../../kube/types.ts';
import { NONE, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { bind } from './binding.ts';
import { podColumns, podRowConditions } from './columns.ts';
import { checkNewPod, newPodWarnings, prepareNewPod } from './create.ts';
import { defaultPod, defaultPodTemplate } from './defaults.ts';
import { dropDisabledPodFields } from './disabled.ts';
import { edit } from './edit.ts';
import { evict } from './eviction.ts';
import { ephemeralContainersEndpoint, resizeEndpoint } from './spec-endpoints.ts';
import { statusEndpoint } from './status.ts';
import { checkPodTemplate } from './template.ts';
import { checkPodUpdate } from './update.ts';
import { podTemplateWarnings } from './warnings.ts';

const pods = defineKind(Pod, {
  generation: true,
  returnsDeleted: true,
  setDefaults: defaultPod,
  prepareForCreate: prepareNewPod,
  prepareForUpdate: (pod, old) => (pod.spec === old.spec ? pod : edit(pod, 'spec', dropDisabledPodFields)),
  validate: checkNewPod,
  validateUpdate: checkPodUpdate,
  keepsInitialStatus: true,
  // Little of a pod can change, so warnings on an update would only repeat what nobody can mend.
  warnings: (pod, old) => (old ? [] : newPodWarnings(pod)),
  // Without a node, or with nothing left running, there is nobody to wait for.
  gracePeriod: (pod, requested) =>
    !pod.spec.nodeName || isTerminal(pod) ? 0 : (requested ?? pod.spec.terminationGracePeriodSeconds ?? 0),
  fields: {
    'spec.nodeName': ({ spec }) => spec.nodeName ?? '',
    'spec.host': ({ spec }) => spec.nodeName ?? '',
    'spec.restartPolicy': ({ spec }) => spec.restartPolicy ?? '',
    'spec.schedulerName': ({ spec }) => spec.schedulerName ?? '',
    'spec.serviceAccountName': ({ spec }) => spec.serviceAccountName ?? '',
    'spec.hostNetwork': ({ spec }) => String(spec.hostNetwork ?? false),
    'status.phase': ({ status }) => status.phase ?? '',
    'status.podIP': ({ status }) => status.podIP ?? '',
    // The real server takes this field in a selector, but never gives it a value.
    'status.podIPs': () => '',
    'status.nominatedNodeName': ({ status }) => status.nominatedNodeName ?? '',
  },
  columns: podColumns,
  rowConditions: podRowConditions,
  endpoints: { status: statusEndpoint, ephemeralcontainers: ephemeralContainersEndpoint, resize: resizeEndpoint },
  actions: { binding: bind, eviction: evict },
});

const bindings = defineKind(Binding, { actions: { '': bind } });

const withoutDisabledFields = (object: PodTemplate): PodTemplate =>
  edit(object, 'template', (template) => edit(template, 'spec', dropDisabledPodFields));

const podTemplates = defineKind(PodTemplate, {
  generation: { changed: ({ template }, old) => !equal(template, old.template) },
  returnsDeleted: true,
  setDefaults: (object) => edit(object, 'template', defaultPodTemplate),
  prepareForCreate: withoutDisabledFields,
  prepareForUpdate: withoutDisabledFields,
  validate: ({ template }, at) => checkPodTemplate(template, at.child('template')),
  validateUpdate: ({ template }, old, at) => checkPodTemplate(template, at.child('template'), old.template),
  warnings: ({ template }, old) => (equal(template, old?.template) ? [] : podTemplateWarnings(template, 'template')),
  columns: [
    nameColumn,
    { name: 'Containers', cell: ({ template }) => template.spec.containers.map(({ name }) => name).join(',') },
    { name: 'Images', cell: ({ template }) => template.spec.containers.map(({ image }) => image).join(',') },
    { name: 'Pod Labels', cell: ({ template }) => formatSelector(selectorOfLabels(template.metadata.labels)) || NONE },
  ],
});

export const podKinds: readonly Strategy[] = [pods, bindings, podTemplates];
