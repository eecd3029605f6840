import { ignoreAlreadyExists, isNamespaceGoing } from '../../kube/errors.ts';
import type { Kind } from '../../kube/kind.ts';
import { type KubeObject, Namespace } from '../../kube/types.ts';
import { type Controller, defineController, type ReconcileContext } from '../controller.ts';

/** An object that every active namespace should have. */
interface Fixture<T> {
  readonly controller: string;
  readonly kind: Kind<T>;
  readonly name: string;
  /** Creates or mends it. */
  provide(namespace: string, existing: T | undefined, context: ReconcileContext): Promise<unknown> | undefined;
}

export function defineNamespaceFixture<T extends KubeObject>(fixture: Fixture<T>): Controller {
  const { kind, name } = fixture;
  return defineController({
    name: fixture.controller,
    for: Namespace,
    setUp(context) {
      context.watch(kind, (object, previous) => {
        const metadata = (object ?? previous)?.metadata;
        if (metadata?.name === name) context.enqueue({ name: metadata.namespace ?? '' });
      });
    },
    async reconcile({ metadata: { name: namespace, deletionTimestamp } }, context) {
      if (deletionTimestamp) return;
      try {
        await fixture.provide(namespace, context.informers.of(kind).get({ namespace, name }), context);
      } catch (error) {
        if (!isNamespaceGoing(error)) ignoreAlreadyExists(error);
      }
    },
  });
}
