// The parts that webhooks and policies share: rules, match conditions and expressions.
import type { Field } from '../../../kube/field.ts';
import { withDefaults } from '../../../kube/json.ts';
import { qualifiedNameProblems } from '../../../kube/names.ts';
import type { MatchCondition, RuleWithOperations } from '../../../kube/types.ts';
import type { Compiled, Compiler } from '../../../schema/policy/compiler.ts';
import type { RequestContext } from '../../context.ts';
import { checkOneOf } from '../../validation/meta.ts';

const OPERATIONS = ['*', 'CONNECT', 'CREATE', 'DELETE', 'UPDATE'];
const MOST_CONDITIONS = 64;

export const FAILURE_POLICIES = ['Fail', 'Ignore'];
export const MATCH_POLICIES = ['Equivalent', 'Exact'];
export const MATCH_DEFAULTS = { matchPolicy: 'Equivalent', namespaceSelector: {}, objectSelector: {} };

export const defaultRule = <R extends RuleWithOperations>(rule: R): R =>
  withDefaults<RuleWithOperations>(rule, { scope: '*' }) as R;

export const loadCompilers = ({
  services,
}: RequestContext): Promise<typeof import('../../../schema/policy/compiler.ts')> =>
  services.clock.load(import('../../../schema/policy/compiler.ts'));

/** Whether an earlier item of the list is the same. */
export const repeats = <T>(list: readonly T[], index: number): boolean => list.indexOf(list[index] as T) < index;

function checkChoices(choices: readonly string[] = [], noun: string, at: Field): void {
  if (choices.length === 0) at.required();
  if (choices.length > 1 && choices.includes('*'))
    at.invalid(choices, `if '*' is present, must not specify other ${noun}`);
}

function checkResources(resources: readonly string[] = [], at: Field): void {
  if (resources.length === 0) at.required();
  for (const [index, name] of resources.entries()) {
    if (name === '') at.index(index).required();
    const slash = name.indexOf('/');
    if (slash < 0) continue;
    for (const wider of [`${name.slice(0, slash)}/*`, `*${name.slice(slash)}`]) {
      if (resources.slice(0, index).includes(wider))
        at.index(index).invalid(name, `if '${wider}' is present, must not specify ${name}`);
    }
  }
  if (resources.length > 1 && resources.includes('*/*'))
    at.invalid(resources, "if '*/*' is present, must not specify other resources");
  // The real server looks only at the last of them.
  if (resources.includes('*') && resources.findLast((name) => name !== '' && !name.includes('/')) !== '*') {
    at.invalid(resources, "if '*' is present, must not specify other resources without subresources");
  }
}

export function checkRule(
  { operations, apiGroups, apiVersions, resources, scope }: RuleWithOperations,
  at: Field,
): void {
  checkChoices(operations, 'operations', at.child('operations'));
  operations?.forEach((operation, index) => checkOneOf(operation, OPERATIONS, at.child('operations').index(index)));
  checkChoices(apiGroups, 'API groups', at.child('apiGroups'));
  checkChoices(apiVersions, 'API versions', at.child('apiVersions'));
  for (const [index, version] of (apiVersions ?? []).entries())
    if (version === '') at.child('apiVersions').index(index).required();
  checkResources(resources, at.child('resources'));
  checkOneOf(scope, ['*', 'Cluster', 'Namespaced'], at.child('scope'));
}

export function checkCompiled(source: string, compiled: Compiled, at: Field): void {
  if (typeof compiled === 'string') at.invalid(source, compiled);
}

export function checkMatchConditions(conditions: readonly MatchCondition[], compiler: Compiler, at: Field): void {
  if (conditions.length > MOST_CONDITIONS) at.tooMany(conditions.length, MOST_CONDITIONS);
  const names = conditions.map(({ name }) => name);
  for (const [index, { name, expression }] of conditions.entries()) {
    const [source, atSource, atName] = [
      expression.trim(),
      at.index(index).child('expression'),
      at.index(index).child('name'),
    ];
    if (source === '') atSource.required();
    else checkCompiled(source, compiler.compile(source, 'condition'), atSource);
    if (name === '') atName.required();
    else atName.invalidIf(name, qualifiedNameProblems(name));
    if (name !== '' && repeats(names, index)) atName.duplicate(name);
  }
}
