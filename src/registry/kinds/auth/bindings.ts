import type { Field } from '../../../kube/field.ts';
import { equal, mapShared, withField } from '../../../kube/json.ts';
import type { Kind } from '../../../kube/kind.ts';
import { dnsSubdomainProblems, pathSegmentProblems } from '../../../kube/names.ts';
import { ClusterRoleBinding, RoleBinding, type RoleRef, type Subject } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { type Column, defineKind, type Strategy } from '../../strategy.ts';
import { checkOneOf, pathSegmentName } from '../../validation/meta.ts';
import { guardBinding, guardedBy } from './escalation.ts';

type Binding = RoleBinding | ClusterRoleBinding;

const RBAC = RoleBinding.group;

const isUserOrGroup = ({ kind }: Subject): boolean => kind === 'User' || kind === 'Group';

function setDefaults(binding: Binding): Binding {
  const roleRef = withField(binding.roleRef, 'apiGroup', binding.roleRef.apiGroup || RBAC);
  const subjects =
    binding.subjects &&
    mapShared(binding.subjects, (subject) =>
      isUserOrGroup(subject) && !subject.apiGroup ? { ...subject, apiGroup: RBAC } : subject,
    );
  return withField(withField(binding, 'roleRef', roleRef), 'subjects', subjects);
}

function checkRoleRef({ apiGroup, kind, name }: RoleRef, at: Field, namespaced: boolean): void {
  checkOneOf(apiGroup, [RBAC], at.child('apiGroup'));
  checkOneOf(kind, namespaced ? ['Role', 'ClusterRole'] : ['ClusterRole'], at.child('kind'));
  if (name === '') at.child('name').required();
  else at.child('name').invalidIf(name, pathSegmentProblems(name));
}

function checkSubject(subject: Subject, at: Field, namespaced: boolean): void {
  const { kind, name, apiGroup = '', namespace } = subject;
  if (name === '') at.child('name').required();
  if (kind === 'ServiceAccount') {
    if (name !== '') at.child('name').invalidIf(name, dnsSubdomainProblems(name));
    checkOneOf(apiGroup, [''], at.child('apiGroup'));
    if (!namespaced && !namespace) at.child('namespace').required();
  } else if (isUserOrGroup(subject)) checkOneOf(apiGroup, [RBAC], at.child('apiGroup'));
  else at.child('kind').notSupported(kind, ['ServiceAccount', 'User', 'Group']);
}

function defineBinding(kind: Kind<Binding>): Strategy<Binding> {
  const validate = ({ roleRef, subjects }: Binding, at: Field): void => {
    checkRoleRef(roleRef, at.child('roleRef'), kind.namespaced);
    subjects?.forEach((subject, index) => checkSubject(subject, at.child('subjects').index(index), kind.namespaced));
  };
  const subjectColumn = (subjectKind: string): Column<Binding> => ({
    name: `${subjectKind}s`,
    description: `${subjectKind}s in the ${kind.namespaced ? 'roleBinding' : 'clusterRoleBinding'}`,
    priority: 1,
    cell: ({ subjects = [] }) =>
      subjects
        .filter((subject) => subject.kind === subjectKind)
        .map(({ name, namespace = '' }) => (subjectKind === 'ServiceAccount' ? `${namespace}/${name}` : name))
        .join(', '),
  });
  return defineKind(kind, {
    revalidates: true,
    nameRule: pathSegmentName,
    createOnUpdate: true,
    setDefaults,
    ...guardedBy(guardBinding),
    validate,
    validateUpdate(binding, old, at) {
      validate(binding, at);
      if (equal(binding.roleRef, old.roleRef)) return;
      const { apiGroup: APIGroup, kind: Kind, name: Name } = binding.roleRef;
      at.child('roleRef').invalid({ APIGroup, Kind, Name }, 'cannot change roleRef');
    },
    columns: [
      nameColumn,
      { name: 'Role', cell: ({ roleRef }) => `${roleRef.kind}/${roleRef.name}` },
      ageColumn,
      ...['User', 'Group', 'ServiceAccount'].map(subjectColumn),
    ],
  });
}

export const roleBindings = defineBinding(RoleBinding);
export const clusterRoleBindings = defineBinding(ClusterRoleBinding);
