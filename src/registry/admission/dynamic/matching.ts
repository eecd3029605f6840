// Whether a webhook or a policy applies to a request, and in which version it wants to see it.
import { isEmpty } from '../../../kube/json.ts';
import { matches, selectorOf } from '../../../kube/selectors.ts';
import { type MatchResources, type NamedRuleWithOperations, Namespace } from '../../../kube/types.ts';
import type { Resource } from '../../resource.ts';
import type { AdmissionRequest } from '../admission.ts';

const allows = (choices: readonly string[] | undefined, value: string): boolean =>
  choices?.some((choice) => choice === '*' || choice === value) ?? false;

export const isNamespace = ({ target }: AdmissionRequest): boolean =>
  target.plural === 'namespaces' && target.group === '';

function covers(rule: NamedRuleWithOperations, { kind }: Resource, { operation, target }: AdmissionRequest): boolean {
  if (!allows(rule.apiGroups, kind.group) || !allows(rule.apiVersions, kind.version)) return false;
  if (!allows(rule.operations, operation) || rule.scope === (kind.namespaced ? 'Cluster' : 'Namespaced')) return false;
  if (rule.resourceNames && !rule.resourceNames.includes(target.name)) return false;
  return (rule.resources ?? []).some((entry) => {
    const [plural = '', subresource = ''] = entry.split('/');
    return allows([plural], kind.plural) && allows([subresource], target.subresource);
  });
}

const equivalentsCache = (): WeakMap<Resource, { generation: number; resources: Resource[] }> => new WeakMap();

/** The other versions and groups in which the same objects are served. */
function equivalentsOf(resource: Resource, { context: { services } }: AdmissionRequest): readonly Resource[] {
  const { generation } = services.resources;
  const cache = services.once(equivalentsCache);
  const known = cache.get(resource);
  if (known?.generation === generation) return known.resources;
  const resources = services.resources
    .all()
    .filter(
      (each) =>
        each !== resource && each.kind.plural === resource.kind.plural && each.collection === resource.collection,
    );
  cache.set(resource, { generation, resources });
  return resources;
}

function matchRules(
  rules: readonly NamedRuleWithOperations[],
  { matchPolicy }: MatchResources,
  request: AdmissionRequest,
): Resource | undefined {
  const { resource } = request;
  if (rules.some((rule) => covers(rule, resource, request))) return resource;
  if (matchPolicy !== 'Equivalent') return undefined;
  const equivalents = equivalentsOf(resource, request);
  return rules.flatMap((rule) => equivalents.filter((each) => covers(rule, each, request))).at(0);
}

function matchesNamespace({ namespaceSelector }: MatchResources, request: AdmissionRequest): boolean {
  const { target, object, oldObject, context } = request;
  if (isEmpty(namespaceSelector) || (target.namespace === '' && !isNamespace(request))) return true;
  const namespace = isNamespace(request)
    ? ((target.subresource === '' ? object : undefined) ?? oldObject)
    : context.services.objects.get(Namespace, target.namespace);
  return matches(selectorOf(namespaceSelector), namespace?.metadata.labels);
}

function matchesObject({ objectSelector }: MatchResources, { object, oldObject }: AdmissionRequest): boolean {
  if (isEmpty(objectSelector)) return true;
  // The options of a connection have no metadata.
  return [object, oldObject].some(
    (each) => each?.metadata && matches(selectorOf(objectSelector), each.metadata.labels),
  );
}

/** The resource through which the request matches. Without `resourceRules`, every resource does. */
export function match(criteria: MatchResources, request: AdmissionRequest): Resource | undefined {
  const { resourceRules, excludeResourceRules } = criteria;
  const matched = resourceRules ? matchRules(resourceRules, criteria, request) : request.resource;
  if (!matched || (excludeResourceRules && matchRules(excludeResourceRules, criteria, request))) return undefined;
  return matchesNamespace(criteria, request) && matchesObject(criteria, request) ? matched : undefined;
}
