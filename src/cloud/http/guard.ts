// No signature is checked, so a web page must not be able to make a browser call us.
import type { Exchange } from '../../transport/exchange.ts';

const hostOf = (authority: string): string =>
  authority
    .replace(/:\d*$/, '')
    .replace(/^\[(.*)\]$/, '$1')
    .toLowerCase();

/** Why a request is turned away, if it is. `names` are those that we answer to, in lower case. */
export function objectionTo(
  { authority, headers }: Exchange,
  origin: string,
  names: readonly string[],
): string | undefined {
  // A page can have its own name resolve to loopback, but the browser still sends that name.
  if (!names.includes(hostOf(authority))) return `The host ${authority} is not one of ours. Add it with --tls-san.`;
  const site = headers['sec-fetch-site'] ?? 'none';
  if ((headers.origin ?? origin) !== origin || site !== 'none') return 'Requests from web pages are refused.';
  return undefined;
}
