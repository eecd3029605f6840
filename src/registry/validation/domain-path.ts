import type { Field } from '../../kube/field.ts';
import { dnsSubdomainProblems, patternProblem } from '../../kube/names.ts';

const PATH = String.raw`[A-Za-z0-9/\-._~%!$&'()*+,;=:]+`;
const WHOLE_PATH = new RegExp(`^${PATH}$`);

/** The name of a controller, such as `example.com/batch`. */
export function checkDomainPrefixedPath(text: string, at: Field): void {
  const slash = text.indexOf('/');
  if (text === '') at.required();
  else if (slash <= 0 || slash === text.length - 1)
    at.invalid(text, 'must be a domain-prefixed path (such as "acme.io/foo")');
  else {
    const [host, path] = [text.slice(0, slash), text.slice(slash + 1)];
    at.invalidIf(host, dnsSubdomainProblems(host));
    if (!WHOLE_PATH.test(path)) at.invalid(path, patternProblem('Invalid path', PATH));
  }
}
