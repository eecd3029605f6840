import { Field, describeFieldErrors } from '../../kube/field.ts';
import type { KubeObject } from '../../kube/types.ts';
import { coerce } from '../../schema/custom/coerce.ts';
import type { Schema } from '../../schema/custom/schema.ts';
import { DecodeError, normalise } from '../../schema/normalise.ts';
import type { Shape } from '../../schema/shape.ts';

function refuse(path: string, value: unknown, problem: string): never {
  const at = Field.root();
  at.child(path).invalid(value, problem);
  throw new DecodeError(describeFieldErrors(at.errors));
}

/** Reads a custom resource from a request. `schema` is marked as a resource, and `objectMeta` is the shape of metadata. */
export function decodeCustom(
  schema: Schema,
  objectMeta: Shape,
  body: unknown,
  old?: KubeObject,
  unknownFields?: string[],
  applied = false,
): KubeObject {
  const sent = body as KubeObject;
  const [inMetadata, pruned, inEmbedded]: [string[], string[], string[]] = [[], [], []];
  const metadata = normalise(objectMeta, sent.metadata, { previous: old?.metadata, unknownFields: inMetadata });

  const resourceField = (key: string, value: unknown, path: string): unknown => {
    if (path === key) return value;
    if (key !== 'metadata') return typeof value === 'string' ? value : refuse(path, value, 'must be a string');
    const dropped: string[] = [];
    try {
      return normalise(objectMeta, value, { unknownFields: dropped });
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      return refuse(path, value, error.message);
    } finally {
      inEmbedded.push(...dropped.map((field) => `${path}.${field}`));
    }
  };
  // The real server prunes no nulls after an apply, so validation refuses those that the schema does not allow.
  const object = coerce({ ...sent, metadata }, schema, { defaults: true, keepsNulls: applied, pruned, resourceField });
  unknownFields?.push(...inMetadata.map((field) => `metadata.${field}`), ...pruned.sort(), ...inEmbedded);
  return object as KubeObject;
}
