// A list as text, a piece at a time, so that it neither holds up other requests nor sits in memory whole.
import { omit } from '../kube/json.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Codecs } from './codecs.ts';

const PIECE_BYTES = 2 * 1024 * 1024;
const TEXT_PIECE_LENGTH = 256 * 1024;
const CLOSING = ']}\n';

interface Piece {
  readonly bytes: Buffer | string;
  readonly isLast: boolean;
}

const openingOf = (head: object): string => `${JSON.stringify(head).slice(0, -1)},"items":[`;

/** One way to write a list. */
export interface ListStyle {
  readonly opening: string;
  items(items: readonly KubeObject[], isFirst: boolean): Buffer;
  readonly closing: string;
}

const shown = (items: readonly KubeObject[], typed: boolean): readonly object[] =>
  typed ? items : items.map((item) => omit(item, 'kind', 'apiVersion'));

export function compactJson(head: object, typed: boolean, codecs: Codecs): ListStyle {
  return {
    opening: openingOf(head),
    items: (items, isFirst) => codecs.jsonItems(items, typed).subarray(isFirst ? 1 : 0),
    closing: CLOSING,
  };
}

export function indentedJson(head: object, typed: boolean): ListStyle {
  const [before, after] = ['{\n  "items": [', '\n  ]\n}'];
  return {
    opening: `${JSON.stringify(head, undefined, 2).slice(0, -2)},${before.slice(1)}`,
    items(items, isFirst) {
      const text = JSON.stringify({ items: shown(items, typed) }, undefined, 2).slice(before.length, -after.length);
      return Buffer.from(isFirst ? text : `,${text}`);
    },
    closing: after,
  };
}

/** Keys are sorted, so the items come between `apiVersion` and the rest. */
export function yaml(head: { apiVersion: string }, typed: boolean, format: (value: unknown) => string): ListStyle {
  const key = 'items:\n';
  return {
    opening: format({ apiVersion: head.apiVersion }) + key,
    items: (items) => Buffer.from(format({ items: shown(items, typed) }).slice(key.length)),
    closing: format(omit(head, 'apiVersion')),
  };
}

/** The first piece includes the opening, and the last the closing. */
export function* piecesOf(items: readonly KubeObject[], style: ListStyle, codecs: Codecs): Iterable<Piece> {
  for (let start = 0, end = 0, isLast = false; !isLast; start = end) {
    for (let size = 0; size < PIECE_BYTES && end < items.length; end++) {
      size += codecs.encode(items[end] as KubeObject, 'json').length;
    }
    isLast = end === items.length;
    const middle = style.items(items.slice(start, end), start === 0);
    const [opening, closing] = [start === 0 ? style.opening : '', isLast ? style.closing : ''];
    const bytes = opening || closing ? Buffer.concat([Buffer.from(opening), middle, Buffer.from(closing)]) : middle;
    yield { bytes, isLast };
  }
}

/**
 * Compact JSON for a list that would only flush the cache of encodings. It makes no Buffers either: V8 starts a full
 * collection for every 64 MB of those, and on the heap of a large cluster these fall behind and stall everyone.
 */
export function* uncachedPiecesOf(head: object, items: readonly KubeObject[], typed: boolean): Iterable<Piece> {
  let text = openingOf(head);
  for (const [at, item] of items.entries()) {
    if (text.length >= TEXT_PIECE_LENGTH) {
      yield { bytes: text, isLast: false };
      text = '';
    }
    text += `${at > 0 ? ',' : ''}${JSON.stringify(typed ? item : omit(item, 'kind', 'apiVersion'))}`;
  }
  yield { bytes: text + CLOSING, isLast: true };
}
