// The strategy of a custom kind in one version.
import { forbidden } from '../../kube/errors.ts';
import type { Field } from '../../kube/field.ts';
import { equal, omit, quote, valueAt } from '../../kube/json.ts';
import { CustomResourceDefinition, type CustomResourceDefinitionVersion, type KubeObject } from '../../kube/types.ts';
import { asResource, fieldOf } from '../../schema/custom/schema.ts';
import { Validator } from '../../schema/custom/validator.ts';
import type { Shape } from '../../schema/shape.ts';
import type { RequestContext, Services } from '../context.ts';
import type { Strategy } from '../strategy.ts';
import { customColumns } from './columns.ts';
import { customConversion } from './conversion.ts';
import { decodeCustom } from './decode.ts';
import { kindIn, onlyStatusChanged } from './definition.ts';
import { checkEmbedded } from './embedded.ts';
import { checkReplicas, checkScaleStatus, keysOf, scaleEndpoint } from './scale.ts';

export const objectMetaShape = ({ catalog }: Services): Shape =>
  catalog.shape('io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta');

function selectableField(jsonPath: string): [string, (object: KubeObject) => string] {
  const keys = keysOf(jsonPath);
  return [keys.join('.'), (object) => String((valueAt(object, keys) as string | number | boolean | undefined) ?? '')];
}

function* finalizerWarnings({ metadata }: KubeObject, old: KubeObject | undefined): Iterable<string> {
  for (const finalizer of metadata.finalizers?.toSorted() ?? []) {
    if (/\/|^(kubernetes|orphan|foregroundDeletion)$/.test(finalizer) || old?.metadata.finalizers?.includes(finalizer))
      continue;
    const path = finalizer.includes('.') ? ' including a path (/)' : '';
    yield `metadata.finalizers: ${quote(finalizer)}: prefer a domain-qualified finalizer name${path} to avoid accidental conflicts with other finalizer writers`;
  }
}

export function customStrategy(
  definition: CustomResourceDefinition,
  version: CustomResourceDefinitionVersion,
  services: Services,
): Strategy {
  const kind = kindIn(definition, version.name);
  const schema = asResource(version.schema?.openAPIV3Schema ?? {});
  const { scale } = version.subresources ?? {};
  let loading: Promise<Validator> | undefined;
  const loadValidator = (): Promise<Validator> => (loading ??= Validator.load(schema, services.clock));

  async function validate(
    value: KubeObject,
    old: KubeObject | undefined,
    at: Field,
    context: RequestContext,
  ): Promise<void> {
    const validator = await loadValidator();
    const place = { value, old, schema, at };
    validator.checkValues(place);
    if (scale) checkReplicas(value, scale.specReplicasPath, at);
    if (scale) checkScaleStatus(value, scale, at);
    for (const resource of validator.embeddedResources(place)) if (resource.parent) checkEmbedded(resource);
    validator.checkLists(place);
    validator.checkRules(place, (message) => context.warn(message));
  }

  async function validateStatus(value: KubeObject, old: KubeObject, at: Field, context: RequestContext): Promise<void> {
    const validator = await loadValidator();
    const [status, statusSchema] = [fieldOf(value, 'status'), schema.properties?.status];
    if (statusSchema && status !== undefined) {
      validator.checkValues({
        value: status,
        old: fieldOf(old, 'status'),
        schema: statusSchema,
        at: at.child('status'),
      });
    }
    if (scale) checkScaleStatus(value, scale, at);
    validator.checkLists({ value, old, schema, at });
    validator.checkRules({ value, old, schema, at }, (message) => context.warn(message));
  }

  return {
    kind,
    versionRequired: true,
    generation: { changed: (object, old) => !equal(omit(object, 'metadata'), omit(old, 'metadata')) },
    decode: (...request) => decodeCustom(schema, objectMetaShape(services), ...request),
    prepareForCreate(object) {
      const current = services.objects.get(CustomResourceDefinition, definition.metadata.name);
      if (!current?.metadata.deletionTimestamp) return object;
      throw forbidden(kind, object.metadata.name, 'create not allowed while custom resource definition is terminating');
    },
    validate: (object, at, context) => validate(object, undefined, at, context),
    validateUpdate: validate,
    warnings: finalizerWarnings,
    fields: Object.fromEntries((version.selectableFields ?? []).map(({ jsonPath }) => selectableField(jsonPath))),
    columns: customColumns(version.additionalPrinterColumns),
    endpoints: { status: { prepare: onlyStatusChanged, validate: validateStatus } },
    scale: scale && scaleEndpoint(scale),
    conversion: customConversion(definition, version.name, services),
  };
}
