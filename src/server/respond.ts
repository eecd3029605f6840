// Writing answers.
import type { OutgoingHttpHeaders } from 'node:http';
import { setImmediate as eventLoop } from 'node:timers/promises';
import type { StatusError } from '../kube/errors.ts';
import type { ObjectList } from '../registry/read/list.ts';
import type { Exchange } from '../transport/exchange.ts';
import type { Codecs } from './codecs.ts';
import { compactJson, indentedJson, piecesOf, uncachedPiecesOf, yaml } from './list-text.ts';
import { type Encoding, MEDIA_TYPES, preferredEncoding } from './negotiation.ts';
import { flagOf, type ServerRequest } from './request.ts';

export const TEXT = 'text/plain; charset=utf-8';

/** Other requests get their turn after this many items of a list. */
const ITEMS_PER_PIECE = 1000;
/** About as many objects as the cache of encodings holds. */
const HUGE_LIST = 20_000;
/** Past this many characters in all, the real server cuts each warning short, and then drops the rest. */
const WARNING_BUDGET = 4096;
const SHORT_WARNING = 256;

function warningHeaders(warnings: readonly string[]): string[] {
  const distinct = [...new Set(warnings)];
  const total = distinct.reduce((sum, { length }) => sum + length, 0);
  let used = 0;
  const fitting =
    total <= WARNING_BUDGET
      ? distinct
      : distinct
          .map((text) => text.slice(0, SHORT_WARNING))
          .filter(({ length }) => (used += length) - length < WARNING_BUDGET);
  // Header values are bytes, and may hold no control character.
  return fitting.map((text) =>
    Buffer.from(`299 - "${text.replace(/["\\]/g, '\\$&').replace(/\p{Cc}/gu, ' ')}"`).toString('latin1'),
  );
}

export function headersFor(contentType: string, warnings: readonly string[] = []): OutgoingHttpHeaders {
  const headers = { 'content-type': contentType, 'cache-control': 'no-cache, private' };
  return warnings.length === 0 ? headers : { ...headers, Warning: warningHeaders(warnings) };
}

/** The real server indents for people: on request, and for curl, Wget and browsers. */
function wantsIndent({ query, exchange }: ServerRequest): boolean {
  return flagOf(query, 'pretty') ?? /^(curl|Wget|Mozilla)/.test(exchange.headers['user-agent'] ?? '');
}

export function respondJson(request: ServerRequest, code: number, body: unknown, contentType = MEDIA_TYPES.json): void {
  const text = wantsIndent(request) ? JSON.stringify(body, undefined, 2) : `${JSON.stringify(body)}\n`;
  request.exchange.respond(code, headersFor(contentType, request.warnings), text);
}

async function encode(codecs: Codecs, encoding: Encoding, body: object): Promise<Buffer | string> {
  return encoding === 'yaml' ? (await import('../schema/yaml.ts')).formatYaml(body) : codecs.encode(body, encoding);
}

export async function respondError(
  exchange: Exchange,
  codecs: Codecs,
  { status }: StatusError,
  warnings: readonly string[],
): Promise<void> {
  const encoding = preferredEncoding(exchange.headers.accept) ?? 'json';
  const retryAfter = status.details?.retryAfterSeconds;
  const headers = {
    ...headersFor(MEDIA_TYPES[encoding], warnings),
    ...(retryAfter && { 'retry-after': String(retryAfter) }),
  };
  const body = encoding === 'json' ? `${JSON.stringify(status)}\n` : await encode(codecs, encoding, status);
  exchange.respond(status.code, headers, body);
}

export async function respondObject(
  request: ServerRequest,
  codecs: Codecs,
  encoding: Encoding,
  code: number,
  body: object,
): Promise<void> {
  if (encoding === 'json' && wantsIndent(request)) return respondJson(request, code, body);
  const bytes = encoding === 'yaml' ? await encode(codecs, encoding, body) : codecs.encode(body, encoding);
  request.exchange.respond(code, headersFor(MEDIA_TYPES[encoding], request.warnings), bytes);
}

/** `typed` keeps each item's `kind` and `apiVersion`. */
export async function respondList(
  request: ServerRequest,
  codecs: Codecs,
  encoding: Encoding,
  list: ObjectList,
  typed: boolean,
): Promise<void> {
  const { exchange, warnings } = request;
  await exchange.turn();
  // A list of a custom kind always has `continue`, even when it is empty.
  const { items, ...head } = typed ? { ...list, metadata: { continue: '', ...list.metadata } } : list;
  const headers = headersFor(MEDIA_TYPES[encoding], warnings);
  if (encoding === 'protobuf') {
    const encoded: Buffer[] = [];
    for (const item of items)
      if (encoded.push(codecs.encode(item, encoding)) % ITEMS_PER_PIECE === 0) await eventLoop();
    return exchange.respond(
      200,
      headers,
      codecs.protobuf.encodeList(list.apiVersion, list.kind, list.metadata, encoded),
    );
  }
  const isForPeople = encoding === 'yaml' || wantsIndent(request);
  if (isForPeople && items.length === 0) return respondObject(request, codecs, encoding, 200, { ...head, items });
  let style = isForPeople ? indentedJson(head, typed) : compactJson(head, typed, codecs);
  if (encoding === 'yaml') style = yaml(head, typed, (await import('../schema/yaml.ts')).formatYaml);

  const isHuge = !isForPeople && items.length + (list.metadata.remainingItemCount ?? 0) > HUGE_LIST;
  for (const { bytes, isLast } of isHuge ? uncachedPiecesOf(head, items, typed) : piecesOf(items, style, codecs)) {
    if (exchange.status === 0 && isLast) return exchange.respond(200, headers, bytes);
    if (exchange.status === 0) exchange.start(200, headers);
    exchange.write(bytes);
    if (isLast || exchange.closed) return exchange.end();
    await exchange.drained();
    await eventLoop();
  }
}
