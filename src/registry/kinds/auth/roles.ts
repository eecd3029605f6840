import type { Field } from '../../../kube/field.ts';
import { type AggregationRule, ClusterRole, type PolicyRule, Role } from '../../../kube/types.ts';
import { createdAtColumn, nameColumn } from '../../columns.ts';
import { defineKind } from '../../strategy.ts';
import { checkLabelSelector, pathSegmentName } from '../../validation/meta.ts';
import { guardedBy, guardRole } from './escalation.ts';

function checkRules(rules: readonly PolicyRule[] | null, at: Field, namespaced: boolean): void {
  rules?.forEach(({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }, index) => {
    const here = at.index(index);
    if (!verbs?.length) here.child('verbs').required('verbs must contain at least one value');
    if (!nonResourceURLs?.length) {
      if (!apiGroups?.length) here.child('apiGroups').required('resource rules must supply at least one api group');
      if (!resources?.length) here.child('resources').required('resource rules must supply at least one resource');
      return;
    }
    const urls = here.child('nonResourceURLs');
    if (namespaced) urls.invalid(nonResourceURLs, 'namespaced rules cannot apply to non-resource URLs');
    if (apiGroups?.length || resources?.length || resourceNames?.length) {
      urls.invalid(nonResourceURLs, 'rules cannot apply to both regular resources and non-resource URLs');
    }
  });
}

function checkAggregation({ clusterRoleSelectors = [] }: AggregationRule, at: Field): void {
  if (clusterRoleSelectors.length === 0)
    at.required('at least one clusterRoleSelector required if aggregationRule is non-nil');
  clusterRoleSelectors.forEach((selector, index) => {
    const errorsBefore = at.errors.length;
    checkLabelSelector(selector, at.index(index));
    if (at.errors.length > errorsBefore) at.index(index).invalid(null, 'invalid label selector.');
  });
}

const common = {
  nameRule: pathSegmentName,
  createOnUpdate: true,
  revalidates: true,
  columns: [nameColumn, createdAtColumn],
  ...guardedBy(guardRole),
};

export const roles = defineKind(Role, {
  ...common,
  validate: ({ rules }, at) => checkRules(rules, at.child('rules'), true),
});

export const clusterRoles = defineKind(ClusterRole, {
  ...common,
  validate({ rules, aggregationRule }, at) {
    checkRules(rules, at.child('rules'), false);
    if (aggregationRule) checkAggregation(aggregationRule, at.child('aggregationRule').child('clusterRoleSelectors'));
  },
});
