import type { Field } from '../../../kube/field.ts';
import { equal, withField } from '../../../kube/json.ts';
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../kube/names.ts';
import {
  type FlowcontrolSubject,
  FlowSchema,
  type NonResourcePolicyRule,
  type PolicyRulesWithSubjects,
  type ResourcePolicyRule,
  type ServiceAccountSubject,
} from '../../../kube/types.ts';
import { FLOW_SCHEMAS } from '../../bootstrap/flow-control.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import type { RequestContext } from '../../context.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { internalForm } from '../../validation/internal-form.ts';
import { checkEach, checkPresent, checkRequiredName } from '../pods/checks.ts';
import { edit } from '../pods/edit.ts';
import { checkStatus, EXEMPT, isMandatory } from './common.ts';

const MAX_PRECEDENCE = 10_000;
const DISTINGUISHERS = ['ByNamespace', 'ByUser'];
const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'proxy', 'update', 'watch'];
const SUBJECT_FIELDS = { ServiceAccount: 'serviceAccount', User: 'user', Group: 'group' } as const;

function checkAccount({ name, namespace }: ServiceAccountSubject, at: Field): void {
  if (name !== '*') checkRequiredName(name, dnsSubdomainProblems, at.child('name'));
  if (namespace === '') at.child('namespace').required('must specify namespace for service account');
  else at.child('namespace').invalidIf(namespace, dnsLabelProblems(namespace));
}

function checkSubject(subject: FlowcontrolSubject, at: Field): void {
  const kinds = Object.entries(SUBJECT_FIELDS);
  const [, key] = kinds.find(([kind]) => kind === subject.kind) ?? [];
  if (key === undefined) return at.child('kind').notSupported(subject.kind, ['Group', 'ServiceAccount', 'User']);
  const named = subject[key];
  if (named === undefined) at.child(key).required(`${key} is required when subject kind is '${subject.kind}'`);
  else if ('namespace' in named) checkAccount(named, at.child(key));
  else checkPresent(named, at.child(key), 'name');
  for (const [kind, other] of kinds) {
    if (other !== key && subject[other])
      at.child(other).forbidden(`${other} is forbidden when subject kind is not '${kind}'`);
  }
}

/** The items that remain to be checked one by one: none if the list is empty or has a wildcard. */
function checkList(
  list: readonly string[] | null,
  noun: string,
  whenEmpty: string | undefined,
  at: Field,
): readonly string[] {
  if (list === null && whenEmpty) at.required(whenEmpty);
  if (!list?.includes('*')) return list ?? [];
  if (list.length > 1) at.invalid(list, `if '*' is present, must not specify other ${noun}`);
  return [];
}

function checkVerbs(verbs: readonly string[] | null, at: Field): void {
  const named = checkList(verbs, 'verbs', 'verbs must contain at least one value', at);
  if (named.some((verb) => !VERBS.includes(verb))) at.notSupported(verbs, VERBS);
}

function urlProblem(url: string): string | undefined {
  if (url === '') return 'must not be empty';
  if (!url.startsWith('/')) return 'must start with slash';
  if (url.includes(' ')) return 'must not contain white-space';
  if (url.includes('//')) return 'must not contain double slash';
  return url.replace(/\/\*$/, '').includes('*') ? 'wildcard can only do suffix matching' : undefined;
}

function checkUrlRule({ verbs, nonResourceURLs }: NonResourcePolicyRule, at: Field): void {
  checkVerbs(verbs, at.child('verbs'));
  const list = at.child('nonResourceURLs');
  checkList(nonResourceURLs, 'non-resource URLs', 'nonResourceURLs must contain at least one value', list).forEach(
    (url, i) => {
      const problem = urlProblem(url);
      if (problem) list.index(i).invalid(url, problem);
    },
  );
}

function checkResourceRule(
  { verbs, apiGroups, resources, namespaces, clusterScope }: ResourcePolicyRule,
  at: Field,
): void {
  checkVerbs(verbs, at.child('verbs'));
  checkList(apiGroups, 'api groups', 'resource rules must supply at least one api group', at.child('apiGroups'));
  checkList(resources, 'resources', 'resource rules must supply at least one resource', at.child('resources'));
  const list = at.child('namespaces');
  const whenEmpty = clusterScope
    ? undefined
    : 'resource rules that are not cluster scoped must supply at least one namespace';
  checkList(namespaces, 'namespaces', whenEmpty, list).forEach((namespace, i) => {
    const problems = dnsLabelProblems(namespace);
    list.index(i).invalidIf(
      namespace,
      problems.map((problem) => `each member of this list must be '*' or a DNS-1123 label; ${problem}`),
    );
  });
}

function checkRules(rules: PolicyRulesWithSubjects, at: Field): void {
  if (rules.subjects === null) at.child('subjects').required('subjects must contain at least one value');
  checkEach(rules, 'subjects', at, checkSubject);
  if (!rules.resourceRules && !rules.nonResourceRules)
    at.required('at least one of resourceRules and nonResourceRules has to be non-empty');
  checkEach(rules, 'resourceRules', at, checkResourceRule);
  checkEach(rules, 'nonResourceRules', at, checkUrlRule);
}

function precedenceProblem(precedence: number, name: string): string | undefined {
  if (precedence <= 0) return 'must be a positive value';
  if (precedence > MAX_PRECEDENCE) return `must not be greater than ${MAX_PRECEDENCE}`;
  return precedence === 1 && name !== EXEMPT
    ? "only the schema named 'exempt' may have matchingPrecedence 1"
    : undefined;
}

function validate({ metadata: { name }, spec }: FlowSchema, root: Field, context: RequestContext): void {
  const { matchingPrecedence, distinguisherMethod: method, priorityLevelConfiguration: level } = spec;
  const at = root.child('spec');
  const problem = precedenceProblem(matchingPrecedence, name);
  if (problem) at.child('matchingPrecedence').invalid(matchingPrecedence, problem);
  if (method && !DISTINGUISHERS.includes(method.type))
    at.child('distinguisherMethod').child('type').notSupported({ Type: method.type }, DISTINGUISHERS);
  const levelName = at.child('priorityLevelConfiguration').child('name');
  if (level.name === '') levelName.required('must reference a priority level');
  else levelName.invalidIf(level.name, dnsSubdomainProblems(level.name));
  checkEach(spec, 'rules', at, checkRules);
  if (isMandatory(name) && !equal(spec, FLOW_SCHEMAS[name])) {
    at.invalid(
      internalForm('flowcontrol.v1.FlowSchemaSpec', spec, context),
      `spec of '${name}' must equal the fixed value`,
    );
  }
}

export const flowSchemas: Strategy<FlowSchema> = defineKind(FlowSchema, {
  generation: true,
  setDefaults: (schema) =>
    edit(schema, 'spec', (spec) => withField(spec, 'matchingPrecedence', spec.matchingPrecedence || 1000)),
  validate,
  endpoints: { status: { ignores: [['metadata'], ['spec']], validate: checkStatus } },
  columns: [
    nameColumn,
    { name: 'PriorityLevel', cell: ({ spec }) => spec.priorityLevelConfiguration.name },
    { name: 'MatchingPrecedence', cell: ({ spec }) => spec.matchingPrecedence },
    { name: 'DistinguisherMethod', cell: ({ spec }) => spec.distinguisherMethod?.type ?? NONE },
    ageColumn,
    {
      name: 'MissingPL',
      cell: ({ status }) => status.conditions?.find(({ type }) => type === 'Dangling')?.status ?? '?',
    },
  ],
});
