import { quote } from '../kube/json.ts';

export interface RequestUri {
  readonly scheme: string;
  readonly user: string | undefined;
  /** With the port, and with the brackets of an IPv6 address. */
  readonly host: string;
  readonly path: string;
  readonly query: string;
  readonly fragment: string;
}

const PARTS = /^(?:([a-z][a-z\d+.-]*):(?:\/\/(?:([^/?#]*)@)?([^/?#]*))?)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;

function problemWith(text: string, { scheme, host, path }: RequestUri): string | undefined {
  if (text === '') return 'empty url';
  if (/[^ -~\u0080-\uffff]/.test(text)) return 'net/url: invalid control character in URL';
  if (text.startsWith(':')) return 'missing protocol scheme';
  if (scheme === '' && !path.startsWith('/') && text !== '*') return 'invalid URI for request';
  if (host.startsWith('[') && !host.includes(']')) return "missing ']' in host";
  const [port = ''] = /:[^:\]]*$/.exec(host) ?? [];
  if (/\D/.test(port.slice(1))) return `invalid port ${quote(port)} after host`;
  const [character] = /[ \\^`{|}]/.exec(host) ?? [];
  if (character) return `invalid character ${quote(character)} in host name`;
  const [escape] = /%(?![\da-f]{2}).{0,2}/i.exec(host + path) ?? [];
  return escape && `invalid URL escape ${quote(escape)}`;
}

/** An absolute URL or path, or what is wrong with it. Unlike `URL`, this takes what Go takes and normalises nothing. */
export function parseRequestUri(text: string): RequestUri | string {
  const [, scheme = '', user, host = '', path = '', query = '', fragment = ''] = PARTS.exec(text) ?? [];
  const uri = { scheme: scheme.toLowerCase(), user, host, path, query, fragment };
  const problem = problemWith(text, uri);
  return problem ? `parse ${quote(text)}: ${problem}` : uri;
}
