import { withDefaults, withField, withValueAt } from '../../../kube/json.ts';
import type { Field } from '../../../kube/field.ts';
import { qualifiedNameProblems } from '../../../kube/names.ts';
import { Namespace } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkFinalizerDomain, dnsLabelName } from '../../validation/meta.ts';

const NAME_LABEL = 'kubernetes.io/metadata.name';
/** Removed by the namespace controller once the namespace is empty. */
const CONTENT_FINALIZER = 'kubernetes';

function withNameLabel(namespace: Namespace): Namespace {
  const { name } = namespace.metadata;
  return name ? withValueAt(namespace, ['metadata', 'labels', NAME_LABEL], name) : namespace;
}

function checkFinalizer(finalizer: string, at: Field): void {
  at.invalidIf(finalizer, qualifiedNameProblems(finalizer));
  checkFinalizerDomain(finalizer, at);
}

export const namespaces: Strategy<Namespace> = defineKind(Namespace, {
  nameRule: dnsLabelName,
  returnsDeleted: true,
  setDefaults: (namespace) =>
    withField(withNameLabel(namespace), 'status', withDefaults(namespace.status, { phase: 'Active' })),
  prepareForCreate(namespace) {
    const { finalizers = [] } = namespace.spec;
    const spec = {
      finalizers: finalizers.includes(CONTENT_FINALIZER) ? finalizers : [...finalizers, CONTENT_FINALIZER],
    };
    // A generated name was not known when the defaults were set.
    const labelled =
      namespace.metadata.generateName && dnsLabelName(namespace.metadata.name, false).length > 0
        ? namespace
        : withNameLabel(namespace);
    return { ...labelled, spec, status: { phase: 'Active' } };
  },
  prepareForUpdate: (namespace, old) => withField(namespace, 'spec', old.spec),
  validate({ spec }, at) {
    for (const finalizer of spec.finalizers ?? []) checkFinalizer(finalizer, at.child('spec').child('finalizers'));
  },
  validateUpdate() {},
  beginDeletion: (namespace) => withValueAt(namespace, ['status', 'phase'], 'Terminating'),
  isHeld: ({ spec }) => spec.finalizers !== undefined,
  endpoints: {
    status: {
      validate({ metadata, status }, _, at) {
        const phase = at.child('status').child('Phase');
        if (!metadata.deletionTimestamp) {
          if (status.phase !== 'Active')
            phase.invalid(status.phase, "may only be 'Active' if `deletionTimestamp` is empty");
        } else if (status.phase !== 'Terminating') {
          phase.invalid(status.phase, "may only be 'Terminating' if `deletionTimestamp` is not empty");
        }
      },
    },
    finalize: {
      ignores: [['status']],
      prepare: (namespace, old) => withField(namespace, 'status', old.status),
      validate({ spec }, _, at) {
        spec.finalizers?.forEach((finalizer, i) =>
          checkFinalizer(finalizer, at.child('spec').child('finalizers').index(i)),
        );
      },
    },
  },
  fields: { 'status.phase': ({ status }) => status.phase ?? '' },
  columns: [nameColumn, { name: 'Status', cell: ({ status }) => status.phase ?? '' }, ageColumn],
});
