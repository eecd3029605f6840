// What a subresource shows of an object, and how a change to that comes back to the object.
import { internalError, invalid } from '../../kube/errors.ts';
import { Field } from '../../kube/field.ts';
import { valueAt, withField, withValueAt } from '../../kube/json.ts';
import type { KubeObject, ManagedFieldsEntry, Scale } from '../../kube/types.ts';
import { FieldManager } from '../../schema/fields/manager.ts';
import { managedFieldsForScale, managedFieldsFromScale } from '../../schema/fields/scale.ts';
import { normalise } from '../../schema/normalise.ts';
import type { Shape } from '../../schema/shape.ts';
import type { Services } from '../context.ts';
import type { RegistryRequest } from '../request.ts';
import type { Resource } from '../resource.ts';
import type { ScaleEndpoint } from '../strategy.ts';
import { checkAnnotations, checkLabels, checkNonNegative } from '../validation/meta.ts';
import type { Decoder } from './body.ts';

export interface Surface extends Decoder {
  readonly shape: Shape;
  readonly fields: FieldManager;
  /** What the client reads. */
  show(object: KubeObject): KubeObject;
  /** What patches, field management and admission work on. */
  editable(object: KubeObject): KubeObject;
  merge(edited: KubeObject, old: KubeObject): KubeObject;
}

const itself = (object: KubeObject): KubeObject => object;

function wholeObject(resource: Resource, subresource: string): Surface {
  const { kind, custom, shape } = resource;
  const decode = resource.decode.bind(resource);
  return {
    kind,
    custom,
    shape,
    decode,
    fields: resource.fieldManager(subresource),
    show: itself,
    editable: itself,
    merge: itself,
  };
}

const SCALE = { group: 'autoscaling', apiVersion: 'autoscaling/v1', kind: 'Scale' } as const;

function scaleOf({ catalog }: Services, { custom }: Resource, endpoint: ScaleEndpoint<KubeObject>): Surface {
  const { replicas = ['spec', 'replicas'], statusReplicas = ['status', 'replicas'] } = endpoint;
  const { apiVersion, kind } = SCALE;
  const shape = catalog.kindShape(apiVersion, kind) as Shape;
  const decode = (body: unknown, previous?: KubeObject, unknownFields?: string[]): KubeObject =>
    normalise<KubeObject>(shape, body, { previous, unknownFields });
  const managedBy = (object: KubeObject, entries: unknown): KubeObject => ({
    ...object,
    metadata: withField(object.metadata, 'managedFields', entries as ManagedFieldsEntry[] | undefined),
  });

  const show = (object: KubeObject): KubeObject => {
    const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
    return decode({
      kind,
      apiVersion,
      metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
      spec: { replicas: valueAt(object, replicas) },
      status: { replicas: valueAt(object, statusReplicas), selector: endpoint.selector(object) },
    });
  };
  const merge = (edited: KubeObject, old: KubeObject): KubeObject => {
    const wanted = (edited as Scale).spec.replicas ?? 0;
    const at = Field.root();
    checkLabels(edited.metadata.labels, at.child('metadata').child('labels'));
    checkAnnotations(edited.metadata.annotations, at.child('metadata').child('annotations'));
    // A custom resource refuses a negative count itself, under its own path.
    if (!custom) checkNonNegative(wanted, at.child('spec').child('replicas'));
    if (at.errors.length > 0) throw invalid(SCALE, old.metadata.name, at.errors);
    const { metadata } = managedBy(old, managedFieldsFromScale(old, edited, replicas));
    const resourceVersion = edited.metadata.resourceVersion || metadata.resourceVersion;
    return { ...withValueAt(old, replicas, wanted), metadata: { ...metadata, resourceVersion } };
  };
  const empty = decode({ apiVersion, kind });
  return {
    kind: SCALE,
    shape,
    decode,
    fields: new FieldManager({ shape, apiVersion, kind, subresource: 'scale', ignores: [], empty }),
    show,
    editable: (object) => managedBy(show(object), managedFieldsForScale(object, replicas)),
    merge,
  };
}

const surfaceCache = (): WeakMap<Resource, Map<string, Surface>> => new WeakMap();

export function surfaceOf({ services, resource, call: { subresource } }: RegistryRequest): Surface {
  const cache = services.once(surfaceCache);
  const surfaces = cache.get(resource) ?? new Map<string, Surface>();
  let surface = surfaces.get(subresource);
  if (surface === undefined) {
    const { scale } = resource.strategy;
    surface =
      subresource === 'scale' && scale ? scaleOf(services, resource, scale) : wholeObject(resource, subresource);
    cache.set(resource, surfaces.set(subresource, surface));
  }
  return surface;
}

/** A custom resource may lack the field that holds its replicas, and then has no scale to read. */
export function readScale(request: RegistryRequest, object: KubeObject): KubeObject {
  const path = request.resource.strategy.scale?.replicas;
  if (request.resource.custom && path && valueAt(object, path) === undefined) {
    throw internalError(`the spec replicas field ".${path.join('.')}" does not exist`);
  }
  return surfaceOf(request).show(object);
}
