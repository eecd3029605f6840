import type { Scalar, Shape, StructShape } from './shape.ts';

const GO_SCALARS: Readonly<Record<Scalar, string>> = {
  string: 'string',
  boolean: 'bool',
  int32: 'int32',
  int64: 'int64',
  number: 'float64',
  bytes: '[]uint8',
  time: 'v1.Time',
  microTime: 'v1.MicroTime',
  duration: 'v1.Duration',
  quantity: 'resource.Quantity',
  intOrString: 'intstr.IntOrString',
};

function goType(shape: Shape): string {
  switch (shape.type) {
    case 'scalar':
      return GO_SCALARS[shape.scalar];
    case 'list':
      return `[]${goType(shape.items)}`;
    case 'map': {
      const values = goType(shape.values);
      return values === GO_SCALARS.quantity ? 'v1.ResourceList' : `map[string]${values}`;
    }
    case 'struct':
      return shape.name.split('.').slice(-2).join('.');
    case 'any':
      return 'interface {}';
  }
}

export function jsonType(value: unknown): string {
  if (Array.isArray(value)) return 'array';
  return typeof value === 'boolean' ? 'bool' : typeof value;
}

interface Mismatch {
  readonly found: string;
  readonly wanted: string;
  /** The innermost struct, and the field names that lead to the value from the top. */
  readonly struct?: string;
  readonly path: readonly string[];
}

/** Text or a value that cannot be read as what it should be. The message is that of Go's decoder. */
export class DecodeError extends Error {
  override readonly name = 'DecodeError';
  /** Counted from 1, for a syntax error. */
  readonly line: number | undefined;
  #mismatch: Mismatch | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }

  static mismatch(value: unknown, shape: Shape): DecodeError {
    const wanted = goType(shape);
    const found = typeof value === 'number' && /^int\d/.test(wanted) ? `number ${value}` : jsonType(value);
    return DecodeError.#of({ found, wanted, path: [] });
  }

  static #of(mismatch: Mismatch): DecodeError {
    const { found, wanted, struct, path } = mismatch;
    const place = struct === undefined ? 'value' : `struct field ${struct}.${path.join('.')}`;
    const error = new DecodeError(`json: cannot unmarshal ${found} into Go ${place} of type ${wanted}`);
    error.#mismatch = mismatch;
    return error;
  }

  /** The same failure in the words of Go's other decoder, which reads values that are already parsed. */
  get conversionMessage(): string {
    if (this.#mismatch === undefined) return this.message;
    const { found, wanted } = this.#mismatch;
    const source =
      { object: 'map', array: 'slice', number: 'int64' }[found] ?? (found.startsWith('number') ? 'float64' : found);
    if (wanted.startsWith('[]')) return `cannot restore slice from ${source}`;
    if (wanted.startsWith('map[') || wanted === 'v1.ResourceList') return `cannot restore map from ${source}`;
    if (wanted.includes('.')) return `cannot restore struct from: ${source}`;
    const isConvertible = source === 'float64' || (source === 'int64' && wanted === 'string');
    return isConvertible ? `cannot convert ${source} to ${wanted}` : `unrecognized type: ${wanted}`;
  }

  /** The same failure, seen from the struct that holds the field. */
  inField({ name }: StructShape, field: string): DecodeError {
    if (this.#mismatch === undefined) return this;
    const { struct = name.slice(name.lastIndexOf('.') + 1), path } = this.#mismatch;
    return DecodeError.#of({ ...this.#mismatch, struct, path: [field, ...path] });
  }
}
