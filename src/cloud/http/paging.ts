import { invalid } from '../model/errors.ts';
import type { Resource } from '../model/resource.ts';

const MAX_PAGE_SIZE = 100;

export interface Page<Document> {
  readonly items: readonly Resource<Document>[];
  readonly next: string | undefined;
}

/** A token names the last resource given, so that changes between two pages never skip or repeat another. */
export function pageOf<Document>(
  all: readonly Resource<Document>[],
  query: URLSearchParams,
  names: { readonly size: string; readonly token: string },
): Page<Document> {
  const size = Number(query.get(names.size) ?? MAX_PAGE_SIZE);
  if (!Number.isInteger(size) || size < 1 || size > MAX_PAGE_SIZE) {
    throw invalid(`${names.size} must be from 1 to ${MAX_PAGE_SIZE}.`);
  }
  const token = query.get(names.token) ?? '';
  const after = Buffer.from(token, 'base64url').toString();
  if (token !== '' && !/^\w+(\/[\w%-]+)+$/.test(after)) throw invalid(`${names.token} is not valid.`);
  const rest = all.filter(({ path }) => path > after);
  const items = rest.slice(0, size);
  const last = rest.length > size ? items.at(-1) : undefined;
  return { items, next: last && Buffer.from(last.path).toString('base64url') };
}
