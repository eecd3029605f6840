// May this user do that, and what may I do?
import { describeMissing } from '../../../auth/rbac.ts';
import { badRequest, invalid } from '../../../kube/errors.ts';
import { Field } from '../../../kube/field.ts';
import { parseFieldSelector } from '../../../kube/field-selectors.ts';
import { isEmpty, omit } from '../../../kube/json.ts';
import type { Kind } from '../../../kube/kind.ts';
import { labelValueProblems, qualifiedNameProblems } from '../../../kube/names.ts';
import type { Access, User } from '../../../kube/request.ts';
import { parseLabelSelector } from '../../../kube/selectors.ts';
import {
  type LabelSelectorAttributes,
  LocalSubjectAccessReview,
  type NonResourceAttributes,
  type ResourceAttributes,
  SelfSubjectAccessReview,
  SelfSubjectRulesReview,
  SubjectAccessReview,
  type SubjectAccessReviewSpec,
} from '../../../kube/types.ts';
import { inGoOrder } from '../../../schema/go-order.ts';
import type { RequestContext } from '../../context.ts';
import { defineKind, type Strategy } from '../../strategy.ts';

/** Whom a review asks about: anyone, the caller, or anyone within the request's namespace. */
type Scope = 'cluster' | 'self' | 'local';

/** The selectors that a review may carry. RBAC ignores them, but they are validated. */
const SELECTORS = {
  fieldSelector: { parse: parseFieldSelector, operators: ['In', 'NotIn'] },
  labelSelector: { parse: parseLabelSelector, operators: ['In', 'NotIn', 'Exists', 'DoesNotExist'] },
};
const SELECTOR_NAMES = ['fieldSelector', 'labelSelector'] as const;

function checkSelector(
  { rawSelector, requirements = [] }: LabelSelectorAttributes,
  at: Field,
  ofLabels: boolean,
): void {
  if (rawSelector && requirements.length > 0) {
    at.child('rawSelector').invalid(rawSelector, 'may not specified at the same time as requirements');
  } else if (!rawSelector && requirements.length === 0) {
    at.child('requirements').required(`when ${at.path} is specified, requirements or rawSelector is required`);
  }
  requirements.forEach(({ key, operator, values = [] }, index) => {
    const here = at.child('requirements').index(index);
    if (!ofLabels && key === '') here.child('key').required('must be specified');
    if ((operator === 'In' || operator === 'NotIn') && values.length === 0) {
      here.child('values').required("must be specified when `operator` is 'In' or 'NotIn'");
    } else if ((operator === 'Exists' || operator === 'DoesNotExist') && values.length > 0) {
      here.child('values').forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    }
    if (!ofLabels) return;
    here.child('key').invalidIf(key, qualifiedNameProblems(key));
    values.forEach((value, position) =>
      here.child('values').index(position).invalidIf(value, labelValueProblems(value)),
    );
  });
}

const shown = ({ path = '', verb = '' }: NonResourceAttributes): object => ({ Path: path, Verb: verb });

function checkSpec(
  { resourceAttributes, nonResourceAttributes, user, groups }: SubjectAccessReviewSpec,
  at: Field,
  scope: Scope,
): void {
  if (resourceAttributes && nonResourceAttributes) {
    at.child('nonResourceAttributes').invalid(
      shown(nonResourceAttributes),
      'cannot be specified in combination with resourceAttributes',
    );
  } else if (!resourceAttributes && !nonResourceAttributes) {
    at.child('resourceAttributes').invalid(
      null,
      'exactly one of nonResourceAttributes or resourceAttributes must be specified',
    );
  }
  if (scope !== 'self' && !user && !groups?.length)
    at.child('user').invalid('', 'at least one of user or group must be specified');
  for (const name of SELECTOR_NAMES) {
    const selector = resourceAttributes?.[name];
    if (selector) checkSelector(selector, at.child('resourceAttributes').child(name), name === 'labelSelector');
  }
}

function checkReview({ metadata, spec }: SubjectAccessReview, at: Field, scope: Scope): void {
  checkSpec(spec, at.child('spec'), scope);
  if (!isEmpty(omit(metadata, 'managedFields', 'namespace'))) {
    const managedFields = metadata.managedFields?.map((entry) => ({
      ...entry,
      fieldsV1: inGoOrder(undefined, entry.fieldsV1),
    }));
    at.child('metadata').invalid(
      { ...metadata, managedFields },
      scope === 'local' ? 'must be empty except for namespace' : 'must be empty',
    );
  }
  if (scope !== 'local') return;
  const { resourceAttributes, nonResourceAttributes } = spec;
  if (resourceAttributes && resourceAttributes.namespace !== metadata.namespace) {
    at.child('spec.resourceAttributes.namespace').invalid(
      resourceAttributes.namespace ?? '',
      'must match metadata.namespace',
    );
  }
  if (nonResourceAttributes) {
    at.child('spec.nonResourceAttributes').invalid(shown(nonResourceAttributes), 'disallowed on this kind of request');
  }
}

function accessOf({ resourceAttributes, nonResourceAttributes }: SubjectAccessReviewSpec, user: User): Access {
  if (!resourceAttributes) return { user, verb: '', path: '', ...nonResourceAttributes };
  const {
    verb = '',
    group = '',
    version = '*',
    resource = '',
    subresource = '',
    namespace = '',
    name = '',
  } = resourceAttributes;
  return { user, verb, group, version, plural: resource, subresource, namespace, name };
}

function isReadable(
  { rawSelector = '', requirements = [] }: LabelSelectorAttributes,
  name: keyof typeof SELECTORS,
): boolean {
  const { parse, operators } = SELECTORS[name];
  try {
    parse(rawSelector);
  } catch {
    return false;
  }
  return requirements.every(
    ({ operator, values = [] }) => operators.includes(operator) && (name === 'labelSelector' || values.length === 1),
  );
}

function evaluationErrorOf(attributes: ResourceAttributes = {}): string | undefined {
  const ignored = SELECTOR_NAMES.filter((name) => attributes[name] && !isReadable(attributes[name], name));
  return ignored.map((name) => `spec.resourceAttributes.${name} ignored due to parse error`).join('; ') || undefined;
}

function defineAccessReview(kind: Kind<SubjectAccessReview>, scope: Scope): Strategy<SubjectAccessReview> {
  const answer = (review: SubjectAccessReview, { user, services }: RequestContext): SubjectAccessReview => {
    const root = Field.root();
    checkReview(review, root, scope);
    if (root.errors.length > 0) throw invalid({ group: kind.group, kind: '' }, '', root.errors);
    const { spec } = review;
    const subject = scope === 'self' ? user : { username: spec.user ?? '', groups: spec.groups ?? [] };
    const { allowed, reason } = services.authorizer.decide(accessOf(spec, subject));
    const evaluationError = evaluationErrorOf(spec.resourceAttributes);
    return { ...review, status: { allowed, reason: reason || undefined, evaluationError } };
  };
  return defineKind(kind, { actions: { '': answer } });
}

export const subjectAccessReviews = defineAccessReview(SubjectAccessReview, 'cluster');
export const selfAccessReviews = defineAccessReview(SelfSubjectAccessReview, 'self');
export const localAccessReviews = defineAccessReview(LocalSubjectAccessReview, 'local');

export const rulesReviews = defineKind(SelfSubjectRulesReview, {
  actions: {
    '': ({ spec: { namespace } }: SelfSubjectRulesReview, { user, services }) => {
      if (!namespace) throw badRequest('no namespace on request');
      const { rules, missing } = services.authorizer.rulesFor(user, namespace);
      const status = {
        resourceRules: rules.filter(({ resources }) => resources?.length),
        nonResourceRules: rules.filter(({ nonResourceURLs }) => nonResourceURLs?.length),
        incomplete: false,
        evaluationError: missing.length > 0 ? describeMissing(missing) : undefined,
      };
      const { kind, apiVersion } = SelfSubjectRulesReview;
      return { kind, apiVersion, metadata: {}, spec: {}, status };
    },
  },
});
