// What a policy rule allows, and whether some rules hold all that others grant.
import { quoteList } from '../kube/json.ts';
import type { Access } from '../kube/request.ts';
import type { PolicyRule } from '../kube/types.ts';

type Names = readonly string[] | null | undefined;

const has = (names: Names, name: string): boolean => names != null && (names.includes(name) || names.includes('*'));

function hasResource({ apiGroups, resources }: PolicyRule, group: string, resource: string): boolean {
  if (!has(apiGroups, group)) return false;
  const slash = resource.indexOf('/');
  return has(resources, resource) || (slash >= 0 && has(resources, `*${resource.slice(slash)}`));
}

function hasName({ resourceNames }: PolicyRule, name: string | undefined): boolean {
  return !resourceNames?.length || (name !== undefined && resourceNames.includes(name));
}

function hasPath({ nonResourceURLs = [] }: PolicyRule, path: string): boolean {
  return nonResourceURLs.some((url) => url === path || (url.endsWith('*') && path.startsWith(withoutStars(url))));
}

function withoutStars(url: string): string {
  let end = url.length;
  while (url[end - 1] === '*') end--;
  return url.slice(0, end);
}

export function resourceOf({ plural, subresource }: { plural: string; subresource: string }): string {
  return subresource === '' ? plural : `${plural}/${subresource}`;
}

export function allows(rule: PolicyRule, access: Access): boolean {
  if (!has(rule.verbs, access.verb)) return false;
  if (access.path !== undefined) return hasPath(rule, access.path);
  return hasResource(rule, access.group, resourceOf(access)) && hasName(rule, access.name);
}

/** The parts of `granted` that no rule in `held` covers, sorted and written as the real server lists them. */
export function rightsNotHeld(held: readonly PolicyRule[], granted: readonly PolicyRule[]): string[] {
  const missingVerbs = new Map<string, string[]>();
  const missingPaths = new Set<string>();
  for (const { verbs, apiGroups = [], resources = [], resourceNames, nonResourceURLs = [] } of granted) {
    const lacking = (covers: (rule: PolicyRule) => boolean): string[] => {
      const covering = held.filter(covers);
      return (verbs ?? []).filter((verb) => !covering.some((rule) => has(rule.verbs, verb)));
    };
    for (const group of apiGroups) {
      for (const resource of resources) {
        for (const name of resourceNames?.length ? resourceNames : [undefined]) {
          const missing = lacking((rule) => hasResource(rule, group, resource) && hasName(rule, name));
          if (missing.length === 0) continue;
          const named = name === undefined ? '' : `, ResourceNames:${quoteList([name])}`;
          const target = `APIGroups:${quoteList([group])}, Resources:${quoteList([resource])}${named}`;
          missingVerbs.set(target, [...(missingVerbs.get(target) ?? []), ...missing]);
        }
      }
    }
    for (const url of nonResourceURLs) {
      for (const verb of lacking((rule) => hasPath(rule, url) && hasName(rule, undefined))) {
        missingPaths.add(`{NonResourceURLs:${quoteList([url])}, Verbs:${quoteList([verb])}}`);
      }
    }
  }
  return [
    ...missingPaths,
    ...[...missingVerbs].map(([target, verbs]) => `{${target}, Verbs:${quoteList(verbs)}}`),
  ].sort();
}
