// The structure of a value, as decoding, defaulting, patching and field management need it.
// Built-in kinds get their shapes from the catalog, custom kinds from their OpenAPI schemas. Shapes may be cyclic.
import type { Layout } from './layout.ts';

export type Shape = ScalarShape | ListShape | MapShape | StructShape | AnyShape;

export type Scalar =
  | 'string'
  | 'boolean'
  | 'int32'
  | 'int64'
  | 'number'
  | 'bytes'
  | 'time'
  | 'microTime'
  | 'duration'
  | 'quantity'
  | 'intOrString';

export interface ScalarShape {
  readonly type: 'scalar';
  readonly scalar: Scalar;
}

export interface ListShape {
  readonly type: 'list';
  readonly items: Shape;
  /** How server-side apply merges the list. */
  readonly listType: 'atomic' | 'set' | 'map';
  /** The fields that identify an item, when `listType` is `map`. */
  readonly keys: readonly string[];
}

export interface MapShape {
  readonly type: 'map';
  readonly values: Shape;
  readonly atomic: boolean;
}

export interface StructShape {
  readonly type: 'struct';
  /** The OpenAPI name of a built-in type (`io.k8s.api.core.v1.Container`); empty in custom kinds. */
  readonly name: string;
  /** By JSON name, in declaration order, with embedded structs flattened. */
  readonly fields: ReadonlyMap<string, FieldShape>;
  readonly atomic: boolean;
  /** The shape of undeclared fields, where they are kept (`x-kubernetes-preserve-unknown-fields`). */
  readonly rest?: Shape;
  /** Belongs to `layoutOf`. */
  layout?: Layout;
}

export interface FieldShape {
  readonly name: string;
  readonly shape: Shape;
  /** Go's view of the field, which decides what a zero value turns into. Both are true in custom kinds. */
  readonly pointer: boolean;
  readonly omitEmpty: boolean;
  /** The schema's default. Server-side apply needs it for a list key that an item leaves out. */
  readonly default?: unknown;
  /** For strategic merge patch: `merge`, `retainKeys`, `merge,retainKeys` or `replace`. */
  readonly patchStrategy?: string;
  readonly patchMergeKey?: string;
}

/** Any JSON. Unless it is atomic, objects in it merge by key and lists are atomic. */
export interface AnyShape {
  readonly type: 'any';
  readonly atomic: boolean;
}
