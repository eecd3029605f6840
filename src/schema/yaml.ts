// YAML as kubectl and the real server read it: version 1.1 scalars, turned into JSON values. Import this lazily.
import {
  DUMP_SCHEMA,
  defineScalarTag,
  dump,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  NOT_RESOLVED,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
  YAMLException,
} from 'js-yaml';
import { isObject, quote, setOwn } from '../kube/json.ts';
import { DecodeError } from './decode-error.ts';
import { lineAt, MAX_DEPTH } from './json.ts';

/** How many characters aliases may add to a text, which keeps a few lines from expanding to gigabytes. */
const MAX_ALIASED_SIZE = 16 * 1024 * 1024;
/** What a node counts for in that budget, beyond its text. */
const NODE_SIZE = 16;
/** How many characters may be read again while mending indentation. */
const MAX_REREAD_SIZE = 16 * 1024 * 1024;

/** Go's integers and floats. Unlike YAML 1.1 proper, `0o644` and `1e3` are numbers, and `12:30` and dates are not. */
function resolveNumber(text: string): number | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  if (/^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/.test(text)) return Number.NaN;
  const digits = (text.startsWith('.') ? text : text.replaceAll('_', '')).replace(/^[-+]/, '');
  if (!/^(?:0x[\da-f]+|0o[0-7]+|0b[01]+|(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?)$/i.test(digits)) return undefined;
  const size = Number(/^0[0-7]+$/.test(digits) ? `0o${digits}` : digits);
  if (!Number.isFinite(size) || (/^0[xob]/i.test(digits) && size > 2 ** 64)) return undefined;
  return text.startsWith('-') ? 0 - size : size;
}

function resolvePlain(text: string): unknown {
  if (text.length <= 5) {
    if (/^(?:|~|null|Null|NULL)$/.test(text)) return null;
    if (/^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/.test(text)) return true;
    if (/^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/.test(text)) return false;
  }
  return resolveNumber(text) ?? text;
}

interface Reading {
  readonly duplicates?: string[];
  readonly textAt?: RegExp;
}

interface Anchored {
  readonly value: unknown;
  readonly size: number;
  readonly height: number;
}

/** Builds values from the parser's events, keeping count of what aliases add in size and depth. */
class Builder {
  readonly #text: string;
  readonly #events: readonly Event[];
  readonly #duplicates: string[] | undefined;
  readonly #textAt: RegExp | undefined;
  readonly #anchors = new Map<string, Anchored>();
  #next = 0;
  #position = 0;
  #size = 0;
  #aliasedSize = 0;
  #deepest = 0;

  constructor(text: string, { duplicates, textAt }: Reading) {
    const parsed = parseLeniently(text);
    this.#text = parsed.text;
    this.#events = parsed.events;
    this.#duplicates = duplicates;
    this.#textAt = textAt;
  }

  documents(): unknown[] {
    const documents: unknown[] = [];
    while (this.#events[this.#next++] !== undefined) {
      this.#anchors.clear();
      let document: unknown = null;
      while (!this.#acceptEnd()) document = this.#node('', 0);
      documents.push(document);
    }
    return documents;
  }

  #fail(problem: string): never {
    throw syntaxError(problem, lineAt(this.#text, this.#position));
  }

  #acceptEnd(): boolean {
    if (this.#events[this.#next]?.type !== EVENT_ID.POP) return false;
    this.#next++;
    return true;
  }

  #node(path: string, depth: number): unknown {
    const event = this.#events[this.#next++];
    if (event === undefined || !('anchorStart' in event)) this.#fail('did not find expected node content');
    const anchor = this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      this.#position = event.anchorStart;
      return this.#alias(anchor, depth);
    }
    const [sizeBefore, deepestBefore] = [this.#size, this.#deepest];
    this.#size += NODE_SIZE;
    this.#deepest = depth;
    const value = this.#content(event, path, depth);
    if (anchor !== '')
      this.#anchors.set(anchor, { value, size: this.#size - sizeBefore, height: this.#deepest - depth });
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return value;
  }

  #alias(anchor: string, depth: number): unknown {
    const { value, size, height } = this.#anchors.get(anchor) ?? this.#fail(`unknown anchor '${anchor}' referenced`);
    this.#size += size;
    this.#aliasedSize += size;
    this.#deepest = Math.max(this.#deepest, depth + height);
    if (this.#aliasedSize > MAX_ALIASED_SIZE) this.#fail('document contains excessive aliasing');
    if (this.#deepest > MAX_DEPTH) this.#fail(`exceeded max depth of ${MAX_DEPTH}`);
    return value;
  }

  #content(event: ScalarEvent | SequenceEvent | MappingEvent, path: string, depth: number): unknown {
    if (event.type === EVENT_ID.SCALAR) return this.#scalar(event, path);
    if (event.type === EVENT_ID.MAPPING) return this.#mapping(path, depth + 1);
    const items: unknown[] = [];
    while (!this.#acceptEnd()) items.push(this.#node(`${path}[${items.length}]`, depth + 1));
    return items;
  }

  #scalar(event: ScalarEvent, path: string): unknown {
    const text = getScalarValue(this.#text, event);
    const tag = this.#text.slice(event.tagStart, event.tagEnd);
    this.#size += text.length;
    this.#position = Math.max(this.#position, event.valueStart);
    if (tag === '!!binary') return Buffer.from(text, 'base64').toString();
    const isTyped = tag === '' ? event.style === SCALAR_STYLE.PLAIN : /^!!(?:int|float|bool|null)$/.test(tag);
    const value = isTyped ? resolvePlain(text) : text;
    if (value !== null && this.#textAt?.test(path)) return text;
    if (Number.isNaN(value)) this.#fail(`${text} cannot be written as JSON`);
    if (isTyped && tag !== '' && typeof value === 'string') this.#fail(`cannot decode !!str \`${text}\` as a ${tag}`);
    return value;
  }

  #mapping(path: string, depth: number): unknown {
    const mapping: Record<string, unknown> = {};
    const written = new Set<string>();
    while (!this.#acceptEnd()) {
      const keyEvent = this.#events[this.#next];
      const key = this.#key(path, depth);
      const keyPath = path === '' ? key : `${path}.${key}`;
      const value = this.#node(keyPath, depth);
      if (key === '<<' && keyEvent?.type === EVENT_ID.SCALAR && keyEvent.style === SCALAR_STYLE.PLAIN) {
        this.#merge(mapping, value);
        continue;
      }
      if (written.has(key))
        this.#duplicates?.push(`line ${lineAt(this.#text, this.#position)}: key ${quote(key)} already set in map`);
      written.add(key);
      setOwn(mapping, key, value);
    }
    return mapping;
  }

  #key(path: string, depth: number): string {
    const key = this.#node(path, depth);
    if (typeof key === 'string' || typeof key === 'number' || typeof key === 'boolean') return String(key);
    return this.#fail('a map key must be a string, a number or a boolean');
  }

  /** In Go's reader a merge overrides the keys above it, too. Among several sources the first wins. */
  #merge(mapping: Record<string, unknown>, sources: unknown): void {
    for (const source of Array.isArray(sources) ? sources.toReversed() : [sources]) {
      if (!isObject(source)) this.#fail('map merge requires map or sequence of maps as the value');
      for (const key in source) setOwn(mapping, key, source[key]);
    }
  }
}

function syntaxError(problem: string, line: number): DecodeError {
  return new DecodeError(`yaml: line ${line}: ${problem}`, line);
}

/**
 * Go's reader lets quoted text and bracketed collections go on at any indentation, and real manifests rely on it.
 * Our parser does not. Since indentation means nothing there, each line that it refuses for that is pushed right.
 */
function parseLeniently(given: string): { readonly text: string; readonly events: readonly Event[] } {
  let text = given;
  let padding: string | undefined;
  let firstError: DecodeError | undefined;
  for (let work = 0; ; work += text.length) {
    try {
      return { text, events: parseEvents(text, { maxDepth: MAX_DEPTH }) };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const { line = 0, position = 0 } = error.mark ?? {};
      const failure = syntaxError(error.reason, line + 1);
      firstError ??= failure;
      const lineStart = text.lastIndexOf('\n', position - 1) + 1;
      padding ??= ' '.repeat(
        (given.match(/^[ -]+/gm) ?? []).reduce((most, { length }) => Math.max(most, length), 0) + 1,
      );
      const mayHelp = error.reason === 'deficient indentation' && !text.startsWith(padding, lineStart);
      if (!mayHelp || work > MAX_REREAD_SIZE) throw position >= text.trimEnd().length ? firstError : failure;
      text = text.slice(0, lineStart) + padding + text.slice(lineStart);
    }
  }
}

/** The first document, or null. Throws `DecodeError`. A complaint about each repeated key is added to `duplicates`. */
export function parseYaml(text: string, duplicates?: string[]): unknown {
  return new Builder(text, { duplicates }).documents()[0] ?? null;
}

/** Every document that is not empty. Scalars whose path, such as `a.b[0]`, matches `textAt` stay as written. */
export function parseYamlDocuments(text: string, textAt?: RegExp): unknown[] {
  return new Builder(text, { textAt }).documents().filter((document) => document !== null);
}

/** Makes the writer quote each string that our reader, like Go's, would take for something else. */
const OUTPUT_SCHEMA = DUMP_SCHEMA.withTags(
  defineScalarTag('!number', {
    implicit: true,
    resolve: (text) => resolveNumber(text) ?? NOT_RESOLVED,
    identify: () => false,
  }),
);

/** In the real server's style: sorted keys, and lists at their parent's indentation. */
export function formatYaml(value: unknown): string {
  return dump(value, {
    schema: OUTPUT_SCHEMA,
    sortKeys: true,
    seqNoIndent: true,
    noRefs: true,
    skipInvalid: true,
    lineWidth: -1,
    quoteStyle: 'double',
  });
}
