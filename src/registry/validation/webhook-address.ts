import type { Field } from '../../kube/field.ts';
import { dnsSubdomainProblems, portNumberProblems } from '../../kube/names.ts';
import { parseRequestUri } from '../../schema/request-uri.ts';
import type { ServiceAddress, WebhookAddress } from '../backends.ts';

const FORM = '; desired format: https://host[/path]';

function checkUrl(url: string, at: Field): void {
  // A relative reference is a URL here, though never a good one.
  const uri = parseRequestUri(/^(\/|[^/]*:)/.test(url) ? url : `/${url}`);
  if (typeof uri === 'string') return at.required(`url must be a valid URL: ${uri}${FORM}`);
  if (uri.scheme !== 'https') at.invalid(uri.scheme, `'https' is the only allowed URL scheme${FORM}`);
  if (uri.host === '') at.invalid('', `host must be specified${FORM}`);
  if (uri.user !== undefined) at.invalid(uri.user, 'user information is not permitted in the URL');
  if (uri.fragment !== '') at.invalid(uri.fragment, 'fragments are not permitted in the URL');
  if (uri.query !== '') at.invalid(uri.query, 'query parameters are not permitted in the URL');
}

function checkPath(path: string, at: Field): void {
  if (path === '' || path === '/') return;
  if (!path.startsWith('/')) at.invalid(path, "must start with a '/'");
  for (const [index, segment] of path.slice(1).replace(/\/$/, '').split('/').entries()) {
    if (segment === '') at.invalid(path, `segment[${index}] may not be empty`);
    else
      at.invalidIf(
        path,
        dnsSubdomainProblems(segment).map((problem) => `segment[${index}]: ${problem}`),
      );
  }
}

function checkService({ name, namespace, port = 0, path = '' }: ServiceAddress, at: Field): void {
  if (name === '') at.child('name').required();
  if (namespace === '') at.child('namespace').required();
  const problems = portNumberProblems(port);
  if (problems.length > 0) at.child('port').invalid(port, `port is not valid: ${problems.join(', ')}`);
  checkPath(path, at.child('path'));
}

/** The `clientConfig` of an admission or conversion webhook. */
export function checkWebhookAddress({ url, service }: WebhookAddress, at: Field): void {
  if (url !== undefined && !service) checkUrl(url, at.child('url'));
  else if (url === undefined && service) checkService(service, at.child('service'));
  else at.required('exactly one of url or service is required');
}
