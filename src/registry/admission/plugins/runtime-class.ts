import { equal, own, quote, withField } from '../../../kube/json.ts';
import type { ResourceList } from '../../../kube/pods.ts';
import { quantityOf } from '../../../kube/quantity.ts';
import { Pod, type PodSpec, RuntimeClass, type Toleration } from '../../../kube/types.ts';
import type { AdmissionRequest } from '../admission.ts';
import { onCreate, type Plugin, refusal } from '../plugin.ts';

function classOf({ runtimeClassName: name }: PodSpec, request: AdmissionRequest): RuntimeClass | undefined {
  if (name === undefined) return undefined;
  const found = request.context.services.objects.get(RuntimeClass, name);
  if (!found) throw refusal(request, `pod rejected: RuntimeClass ${quote(name)} not found`);
  return found;
}

const amounts = (list: ResourceList = {}): object =>
  Object.fromEntries(Object.entries(list).map(([name, amount]) => [name, quantityOf(amount).nanos]));

function checkOverhead(
  given: ResourceList | undefined,
  fixed: ResourceList | undefined,
  request: AdmissionRequest,
): void {
  if (equal(amounts(given), amounts(fixed))) return;
  throw refusal(request, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead");
}

/** Whether `wide` tolerates all that `narrow` does, and for as long. */
function includes(wide: Toleration, narrow: Toleration): boolean {
  if (equal(wide, narrow)) return true;
  if (wide.key !== narrow.key && (wide.key || wide.operator !== 'Exists')) return false;
  if (wide.effect && wide.effect !== narrow.effect) return false;
  if (wide.effect === 'NoExecute' && (narrow.tolerationSeconds ?? Infinity) > (wide.tolerationSeconds ?? Infinity))
    return false;
  return wide.operator === 'Exists' || (narrow.operator === 'Equal' && narrow.value === wide.value);
}

function withoutRedundant(tolerations: readonly Toleration[]): Toleration[] {
  const kept: Toleration[] = [];
  for (const [index, each] of tolerations.entries()) {
    const later = tolerations.slice(index + 1).filter((other) => !equal(other, each));
    if (![...kept, ...later].some((other) => includes(other, each))) kept.push(each);
  }
  return kept;
}

function admit(pod: Pod, request: AdmissionRequest): Pod {
  const { overhead, scheduling } = classOf(pod.spec, request) ?? {};
  let { spec } = pod;
  if (overhead) {
    if (spec.overhead) checkOverhead(spec.overhead, overhead.podFixed, request);
    spec = withField(spec, 'overhead', overhead.podFixed);
  }
  for (const [key, wanted] of Object.entries(scheduling?.nodeSelector ?? {})) {
    const given = own(spec.nodeSelector, key) ?? wanted;
    if (given !== wanted) {
      throw refusal(
        request,
        `conflict: runtimeClass.scheduling.nodeSelector[${key}] = ${wanted}; pod.spec.nodeSelector[${key}] = ${given}`,
      );
    }
    spec = { ...spec, nodeSelector: { ...spec.nodeSelector, [key]: wanted } };
  }
  const tolerations = scheduling
    ? withoutRedundant([...(spec.tolerations ?? []), ...(scheduling.tolerations ?? [])])
    : [];
  return withField(pod, 'spec', tolerations.length > 0 ? { ...spec, tolerations } : spec);
}

export const runtimeClass: Plugin = {
  name: 'RuntimeClass',
  mutate: [onCreate(Pod, admit)],
  validate: [
    onCreate(Pod, ({ spec }, request) => {
      const overhead = classOf(spec, request)?.overhead;
      if (overhead) checkOverhead(spec.overhead, overhead.podFixed, request);
      else if (spec.overhead) {
        throw refusal(request, 'pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead');
      }
    }),
  ],
};
