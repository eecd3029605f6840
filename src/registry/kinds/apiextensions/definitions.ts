import { withCondition } from '../../../kube/conditions.ts';
import { quote, withDefaults, withField, withValueAt } from '../../../kube/json.ts';
import { CustomResourceDefinition } from '../../../kube/types.ts';
import { type Schema, subschemasOf } from '../../../schema/custom/schema.ts';
import { formatTest } from '../../../schema/string-formats.ts';
import { createdAtColumn, nameColumn } from '../../columns.ts';
import { CLEANUP_FINALIZER, storageVersionOf, versionsOf } from '../../custom/definition.ts';
import { defineKind } from '../../strategy.ts';
import { checkDefinition, checkNames } from './definition-checks.ts';

type Definition = CustomResourceDefinition;

function recordingStorageVersion(definition: Definition): Definition {
  const stored = definition.status.storedVersions ?? [];
  const version = storageVersionOf(definition)?.name;
  if (version === undefined || stored.includes(version)) return definition;
  return withValueAt(definition, ['status', 'storedVersions'], [...stored, version]);
}

function setDefaults(definition: Definition): Definition {
  const { names } = definition.spec;
  let spec = withDefaults(definition.spec, { conversion: { strategy: 'None' } });
  if (names.kind)
    spec = withField(
      spec,
      'names',
      withDefaults(names, { singular: names.kind.toLowerCase(), listKind: `${names.kind}List` }),
    );
  const service = spec.conversion?.webhook?.clientConfig?.service;
  if (service)
    spec = withValueAt(spec, ['conversion', 'webhook', 'clientConfig', 'service', 'port'], service.port ?? 443);
  const defaulted = withField(definition, 'spec', spec);
  return definition.status.storedVersions?.length ? defaulted : recordingStorageVersion(defaulted);
}

function unknownFormatsIn(schema: Schema): string[] {
  const below = subschemasOf(schema).flatMap(unknownFormatsIn);
  return schema.type === 'string' && schema.format && !formatTest(schema.format) ? [schema.format, ...below] : below;
}

const unknownFormatsOf = (definition: Definition): string[] =>
  versionsOf(definition).flatMap(({ schema }) => unknownFormatsIn(schema?.openAPIV3Schema ?? {}));

export const definitions = defineKind(CustomResourceDefinition, {
  generation: true,
  versionRequired: true,
  setDefaults,
  prepareForCreate: recordingStorageVersion,
  prepareForUpdate: recordingStorageVersion,
  validate: (definition, at, { services }) => checkDefinition(definition, undefined, at, services.clock),
  validateUpdate: (definition, old, at, { services }) => checkDefinition(definition, old, at, services.clock),
  warnings(definition, old) {
    const known = new Set(old && unknownFormatsOf(old));
    return [...new Set(unknownFormatsOf(definition))]
      .filter((format) => !known.has(format))
      .map((format) => `unrecognized format ${quote(format)}`);
  },
  beginDeletion(definition, _, { services }) {
    const { metadata, status } = definition;
    const conditions = withCondition(status.conditions, {
      type: 'Terminating',
      status: 'True',
      lastTransitionTime: services.clock.timestamp(),
      reason: 'InstanceDeletionPending',
      message: 'CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon',
    });
    const finalizers = [...new Set([...(metadata.finalizers ?? []), CLEANUP_FINALIZER])];
    return { ...definition, metadata: { ...metadata, finalizers }, status: { ...status, conditions } };
  },
  columns: [nameColumn, createdAtColumn],
  endpoints: {
    status: {
      ignores: [['metadata'], ['spec']],
      validate: ({ status }: Definition, _, at) =>
        checkNames(status.acceptedNames, at.child('status').child('acceptedNames')),
    },
  },
});
