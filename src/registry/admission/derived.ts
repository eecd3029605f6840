import type { Kind } from '../../kube/kind.ts';
import type { Services } from '../context.ts';

/** A value that is worked out from the stored objects of some kinds, and kept until one of them changes. */
export function derivedFrom<T>(kinds: readonly Kind[], derive: (services: Services) => T): (services: Services) => T {
  const cell = (services: Services): (() => T) => {
    let kept: { readonly value: T } | undefined;
    for (const kind of kinds) services.objects.subscribe(kind, () => (kept = undefined));
    return () => (kept ??= { value: derive(services) }).value;
  };
  return (services) => services.once(cell)();
}
