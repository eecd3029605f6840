// Reads the type records that Go's reflection uses from a position-independent Linux x86-64 program.
// The offsets are those of Go 1.25 (`internal/abi`), which built the pinned Kubernetes release.
import { readFileSync } from 'node:fs';

export type GoType =
  | { readonly kind: 'bool' | 'int' | 'int32' | 'int64' | 'uint8' | 'float64' | 'string' | 'other' }
  | { readonly kind: 'pointer' | 'slice' | 'map'; readonly name: string | undefined; readonly element: GoType }
  | GoStruct;

export interface GoStruct {
  readonly kind: 'struct';
  /** In OpenAPI's form: `io.k8s.api.apps.v1.Deployment`. */
  readonly name: string;
  fields(): GoField[];
}

interface GoField {
  readonly name: string;
  readonly tags: ReadonlyMap<string, string>;
  readonly type: GoType;
}

interface Section {
  readonly address: number;
  readonly offset: number;
  readonly size: number;
}

const PLAIN_KINDS = { 1: 'bool', 2: 'int', 5: 'int32', 6: 'int64', 8: 'uint8', 14: 'float64', 24: 'string' } as const;
const MAP = 21;
const POINTER = 22;
const SLICE = 23;
const STRUCT = 25;
/** Uncommon data follows, the name starts with an extra `*`, and the type is named. */
const NAMED = 0b111;
const RELATIVE_RELOCATION = 8;

export class GoProgram {
  readonly #file: Buffer;
  readonly #types: Section;

  constructor(path: string) {
    this.#file = readFileSync(path);
    this.#types = this.#section('.data.rel.ro');
    this.#relocate(this.#section('.rela'));
  }

  /** Every named struct type of a `k8s.io` package. */
  *structs(): Generator<GoStruct> {
    const { offset, size } = this.#types;
    for (let at = offset; at + 96 <= offset + size; at += 8) {
      if (this.#kind(at) !== STRUCT || this.#word(at + 64) !== this.#word(at + 72)) continue;
      const name = this.#typeName(at, 80);
      if (name !== undefined) yield this.#struct(at, name);
    }
  }

  #type(at: number): GoType {
    const kind = this.#kind(at);
    const element = (offset: number): GoType => this.#type(this.#pointer(at + offset));
    if (kind === STRUCT) return this.#struct(at, this.#typeName(at, 80) ?? '');
    if (kind === POINTER) return { kind: 'pointer', name: undefined, element: element(48) };
    if (kind === SLICE) return { kind: 'slice', name: this.#typeName(at, 56), element: element(48) };
    if (kind === MAP) return { kind: 'map', name: undefined, element: element(56) };
    return { kind: kind in PLAIN_KINDS ? PLAIN_KINDS[kind as keyof typeof PLAIN_KINDS] : 'other' };
  }

  #struct(at: number, name: string): GoStruct {
    const field = (_: unknown, index: number): GoField => this.#field(this.#pointer(at + 56) + index * 24);
    return { kind: 'struct', name, fields: () => Array.from({ length: this.#word(at + 64) }, field) };
  }

  #field(at: number): GoField {
    const record = this.#pointer(at);
    const [name, end] = this.#text(record + 1);
    const [tag] = this.#file.readUInt8(record) & 2 ? this.#text(end) : [''];
    const tags = new Map([...tag.matchAll(/(\w+):"([^"]*)"/g)].map(([, key = '', value = '']) => [key, value]));
    return { name, tags, type: this.#type(this.#pointer(at + 8)) };
  }

  /** `uncommon` is where the record of a named type of this kind holds its package path. */
  #typeName(at: number, uncommon: number): string | undefined {
    if ((this.#file.readUInt8(at + 20) & NAMED) !== NAMED) return undefined;
    const [path, name] = [at + uncommon, at + 40].map((field) => {
      const offset = this.#file.readUInt32LE(field);
      return offset < this.#types.size ? this.#text(this.#types.offset + offset + 1)[0] : '';
    });
    const type = /^\*\w+\.(\w+)$/.exec(name ?? '')?.[1];
    if (type === undefined || !path?.startsWith('k8s.io/')) return undefined;
    return ['io.k8s', ...path.split('/').slice(1), type].join('.');
  }

  /** A string with a varint length, and where it ends. */
  #text(at: number): [text: string, end: number] {
    const first = this.#file.readUInt8(at);
    const start = at + (first < 128 ? 1 : 2);
    const end = start + (first < 128 ? first : (first & 127) + this.#file.readUInt8(at + 1) * 128);
    return [this.#file.toString('latin1', start, end), end];
  }

  #kind(at: number): number {
    return this.#file.readUInt8(at + 23) & 31;
  }

  #word(at: number): number {
    return this.#file.readUInt32LE(at) + this.#file.readUInt32LE(at + 4) * 2 ** 32;
  }

  #pointer(at: number): number {
    return this.#word(at) - this.#types.address + this.#types.offset;
  }

  #section(name: string): Section {
    const header = (index: number): number => this.#word(0x28) + index * 64;
    const names = this.#word(header(this.#file.readUInt16LE(0x3e)) + 24);
    for (let index = 0; index < this.#file.readUInt16LE(0x3c); index++) {
      const at = header(index);
      const start = names + this.#file.readUInt32LE(at);
      if (this.#file.toString('latin1', start, start + name.length + 1) !== `${name}\0`) continue;
      return { address: this.#word(at + 16), offset: this.#word(at + 24), size: this.#word(at + 32) };
    }
    throw new Error(`the program has no ${name} section; it must be a position-independent Linux x86-64 build`);
  }

  /** Fills in the pointers between type records, as the dynamic loader would. */
  #relocate({ offset, size }: Section): void {
    for (let at = offset; at < offset + size; at += 24) {
      const target = this.#word(at) - this.#types.address;
      if (this.#word(at + 8) !== RELATIVE_RELOCATION || target < 0 || target >= this.#types.size) continue;
      this.#file.copy(this.#file, this.#types.offset + target, at + 16, at + 24);
    }
  }
}
