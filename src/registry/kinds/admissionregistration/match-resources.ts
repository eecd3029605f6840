import type { Field } from '../../../kube/field.ts';
import { withDefaults } from '../../../kube/json.ts';
import { pathSegmentProblems } from '../../../kube/names.ts';
import type { MatchResources } from '../../../kube/types.ts';
import { checkLabelSelector, checkOneOf } from '../../validation/meta.ts';
import { editEach } from '../pods/edit.ts';
import { checkRule, defaultRule, MATCH_DEFAULTS, MATCH_POLICIES, repeats } from './common.ts';

const RULE_LISTS = ['resourceRules', 'excludeResourceRules'] as const;

export function defaultMatchResources(match: MatchResources): MatchResources {
  return RULE_LISTS.reduce((result, list) => editEach(result, list, defaultRule), withDefaults(match, MATCH_DEFAULTS));
}

export function checkMatchResources(match: MatchResources, at: Field): void {
  checkOneOf(match.matchPolicy, MATCH_POLICIES, at.child('matchPolicy'));
  checkLabelSelector(match.namespaceSelector, at.child('namespaceSelector'));
  checkLabelSelector(match.objectSelector, at.child('objectSelector'));
  for (const list of RULE_LISTS) {
    for (const [index, rule] of (match[list] ?? []).entries()) {
      const here = at.child(list).index(index);
      rule.resourceNames?.forEach((name, position, names) => {
        const atName = here.child('resourceNames').index(position);
        atName.invalidIf(name, pathSegmentProblems(name));
        if (repeats(names, position)) atName.duplicate(name);
      });
      checkRule(rule, here);
    }
  }
}
