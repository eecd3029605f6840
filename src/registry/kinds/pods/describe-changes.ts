import { equal, isObject, own } from '../../../kube/json.ts';

function* changes(before: unknown, after: unknown, path: string): Iterable<string> {
  if (equal(before, after)) return;
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    for (const [i, item] of before.entries()) yield* changes(item, after[i], `${path}[${i}]`);
  } else if (isObject(before) && isObject(after)) {
    for (const key in { ...before, ...after })
      yield* changes(own(before, key), own(after, key), path ? `${path}.${key}` : key);
  } else {
    if (before !== undefined) yield `- ${path}: ${JSON.stringify(before)}\n`;
    if (after !== undefined) yield `+ ${path}: ${JSON.stringify(after)}\n`;
  }
}

/** Shows the user what a refused update would have changed. The real server prints a diff of its internal structs. */
export function describeChanges(before: object, after: object): string {
  return [...changes(before, after, '')].join('');
}
