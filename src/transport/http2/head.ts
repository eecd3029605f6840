// From the fields of a header block to a request.
import { setOwn } from '../../kube/json.ts';
import type { Head } from '../exchange.ts';
import type { HeaderField } from './hpack.ts';

export interface Http2Head extends Head {
  readonly authority: string;
}

const METHOD = /^[\w!#$%&'*+.^`|~-]+$/;
const PATH = /^[/*][^\t ]*$/;
const LENGTH = /^\d{1,15}$/;
const OF_HTTP1: ReadonlySet<string> = new Set([
  'connection',
  'keep-alive',
  'proxy-connection',
  'transfer-encoding',
  'upgrade',
]);
/** If one of these is repeated, the first counts, as it does over HTTP/1.1. */
const SINGLE: ReadonlySet<string> = new Set([
  'authorization',
  'content-type',
  'host',
  'if-modified-since',
  'user-agent',
]);

/** Undefined for a malformed request. */
export function headOf(fields: readonly HeaderField[]): Http2Head | undefined {
  const headers: Record<string, string> = {};
  const rawHeaders: string[] = [];
  let method: string | undefined;
  let url: string | undefined;
  let scheme: string | undefined;
  let authority: string | undefined;
  for (const { name, value, isSound } of fields) {
    if (!isSound) return undefined;
    if (name[0] !== ':') {
      if (OF_HTTP1.has(name)) return undefined;
      rawHeaders.push(name, value);
      if (!Object.hasOwn(headers, name)) setOwn(headers, name, value);
      else if (!SINGLE.has(name)) setOwn(headers, name, `${headers[name]}${name === 'cookie' ? '; ' : ', '}${value}`);
    } else if (rawHeaders.length > 0) return undefined;
    else if (name === ':method' && method === undefined) method = value;
    else if (name === ':path' && url === undefined) url = value;
    else if (name === ':scheme' && scheme === undefined) scheme = value;
    else if (name === ':authority' && authority === undefined) authority = value;
    else return undefined;
  }
  if (!scheme || !method || !url || !METHOD.test(method) || !PATH.test(url)) return undefined;
  const length = headers['content-length'];
  if (length !== undefined && !LENGTH.test(length)) return undefined;
  return { method, url, headers, rawHeaders, authority: authority ?? headers.host ?? '' };
}
