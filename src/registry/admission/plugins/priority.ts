import { copyWith, withDefaults, withField } from '../../../kube/json.ts';
import { Pod, PriorityClass } from '../../../kube/types.ts';
import type { Services } from '../../context.ts';
import type { AdmissionRequest } from '../admission.ts';
import { derivedFrom } from '../derived.ts';
import { onCreate, onUpdate, type Plugin, refusal } from '../plugin.ts';

/** If a race has left several classes as the default, the lowest counts. */
const defaultClass: (services: Services) => PriorityClass | undefined = derivedFrom([PriorityClass], ({ objects }) =>
  objects
    .list(PriorityClass)
    .filter(({ globalDefault }) => globalDefault)
    .sort((a, b) => a.value - b.value)
    .at(0),
);

function withPriority(pod: Pod, request: AdmissionRequest): Pod {
  const { services } = request.context;
  const { spec } = pod;
  const named = spec.priorityClassName;
  const chosen = named ? services.objects.get(PriorityClass, named) : defaultClass(services);
  if (named && !chosen) throw refusal(request, `no PriorityClass with name ${named} was found`);
  const priority = chosen?.value ?? 0;
  const preemptionPolicy = chosen?.preemptionPolicy ?? 'PreemptLowerPriority';
  const overruled = (what: string, given: unknown, computed: unknown): Error =>
    refusal(
      request,
      `the ${what} (${String(given)}) must not be provided in pod spec; priority admission controller computed ${String(computed)} from the given PriorityClass name`,
    );
  if ((spec.priority ?? priority) !== priority) throw overruled('integer value of priority', spec.priority, priority);
  if ((spec.preemptionPolicy ?? preemptionPolicy) !== preemptionPolicy) {
    throw overruled('string value of PreemptionPolicy', spec.preemptionPolicy, preemptionPolicy);
  }
  const ranked = copyWith(spec, { priority, preemptionPolicy });
  return withField(pod, 'spec', withField(ranked, 'priorityClassName', chosen?.metadata.name));
}

function checkSingleDefault({ globalDefault, metadata }: PriorityClass, request: AdmissionRequest): void {
  const present = globalDefault ? defaultClass(request.context.services)?.metadata.name : undefined;
  if (present === undefined || (request.operation === 'UPDATE' && present === metadata.name)) return;
  throw refusal(request, `PriorityClass ${present} is already marked as default. Only one default can exist`);
}

export const priority: Plugin = {
  name: 'Priority',
  mutate: [
    onCreate(Pod, withPriority),
    onUpdate(Pod, (pod, _, { spec: old }) =>
      withField(
        pod,
        'spec',
        withDefaults(pod.spec, { priority: old.priority, preemptionPolicy: old.preemptionPolicy }),
      ),
    ),
  ],
  validate: [onCreate(PriorityClass, checkSingleDefault), onUpdate(PriorityClass, checkSingleDefault)],
};
