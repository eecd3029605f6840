// Which of the names that a definition asks for it may have, and the conditions that follow from that.
import { withCondition } from '../../kube/conditions.ts';
import { aggregate } from '../../kube/field.ts';
import { quote, withField } from '../../kube/json.ts';
import type {
  CustomResourceDefinition,
  CustomResourceDefinitionCondition,
  CustomResourceDefinitionNames,
  CustomResourceDefinitionStatus,
} from '../../kube/types.ts';
import { APPROVAL_ANNOTATION, approvalOf } from './approval.ts';
import { isEstablished } from './definition.ts';

type Names = CustomResourceDefinitionNames;
type Condition = CustomResourceDefinitionCondition;

const RESOURCE_NAMES = ['plural', 'singular', 'shortNames'] as const;
const KIND_NAMES = ['kind', 'listKind'] as const;

const condition = (type: string, holds: boolean, reason: string, message: string): Condition => ({
  type,
  status: holds ? 'True' : 'False',
  reason,
  message,
});

function acceptNames(
  { spec, status }: CustomResourceDefinition,
  others: readonly Names[],
): { names: Names; verdict: Condition } {
  let names = withField(status.acceptedNames, 'categories', spec.names.categories);
  let verdict = condition('NamesAccepted', true, 'NoConflicts', 'no conflicts found');
  for (const fields of [RESOURCE_NAMES, KIND_NAMES]) {
    const taken = new Set(others.flatMap((other) => fields.flatMap((field) => other[field] ?? [])));
    for (const field of fields) {
      const held = [names[field]].flat();
      const clashes = [spec.names[field] ?? []].flat().filter((name) => taken.has(name) && !held.includes(name));
      if (clashes.length === 0) names = withField(names, field, spec.names[field]);
      else {
        const reason = `${field.charAt(0).toUpperCase()}${field.slice(1)}Conflict`;
        verdict = condition(
          'NamesAccepted',
          false,
          reason,
          aggregate(clashes.map((name) => `${quote(name)} is already in use`)),
        );
      }
    }
  }
  return { names, verdict };
}

function approvalConditions(definition: CustomResourceDefinition): Condition[] {
  const type = 'KubernetesAPIApprovalPolicyConformant';
  const annotation = definition.metadata.annotations?.[APPROVAL_ANNOTATION] ?? '';
  const approval = approvalOf(definition);
  if (approval === 'approved') return [condition(type, true, 'ApprovedAnnotation', `approved in ${annotation}`)];
  return approval ? [condition(type, false, 'UnapprovedAnnotation', `not approved: ${quote(annotation)}`)] : [];
}

/** `others` are the names that the rest of the group holds. A definition that was once established stays so. */
export function namedStatus(
  definition: CustomResourceDefinition,
  others: readonly Names[],
  now: string,
): CustomResourceDefinitionStatus {
  const { names, verdict } = acceptNames(definition, others);
  const established =
    verdict.status === 'True' || isEstablished(definition)
      ? condition('Established', true, 'InitialNamesAccepted', 'the initial names have been accepted')
      : condition('Established', false, 'NotAccepted', 'not all names are accepted');
  let { conditions } = definition.status;
  for (const next of [...approvalConditions(definition), verdict, established]) {
    conditions = withCondition(conditions, { ...next, lastTransitionTime: now });
  }
  return { ...definition.status, acceptedNames: names, conditions };
}
