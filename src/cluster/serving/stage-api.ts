// Serves KWOK's Stage kind. It has no stored definition, so KWOK's own can still be installed.
import { type Field, NO_VALUE } from '../../kube/field.ts';
import { CustomResourceDefinition, type KubeObject } from '../../kube/types.ts';
import { StageKind } from '../../node/kwok/stage.ts';
import type { Services } from '../../registry/context.ts';
import { servedResource } from '../../registry/custom/served.ts';

const { group, plural, kind } = StageKind;
const names = { plural, kind, singular: 'stage', listKind: `${kind}List` };
const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const version = {
  name: StageKind.version,
  served: true,
  storage: true,
  subresources: { status: {} },
  schema: { openAPIV3Schema: { type: 'object', properties: { spec: anything, status: anything } } },
};
const DEFINITION = {
  metadata: { name: `${plural}.${group}` },
  spec: { group, names, scope: 'Cluster', versions: [version] },
  status: { acceptedNames: names, storedVersions: [version.name] },
} as unknown as CustomResourceDefinition;

/** Call it after `serveCustomResources`, whose changes to this kind it undoes. */
export function serveStages(services: Services): void {
  const { resources, objects, clock } = services;
  async function validate(stage: KubeObject, root: Field): Promise<void> {
    const { readStage } = await clock.load(import('../../node/kwok/stage-schema.ts'));
    const result = readStage(stage);
    for (const { path, message } of Array.isArray(result) ? result : []) {
      const at = path.reduce(
        (above, key) => (typeof key === 'number' ? above.index(key) : above.child(String(key))),
        root,
      );
      at.invalid(NO_VALUE, message);
    }
  }
  const served = servedResource(DEFINITION, version, services);
  const strategy = {
    ...served.strategy,
    validate,
    validateUpdate: (stage: KubeObject, _: KubeObject, root: Field) => validate(stage, root),
  };
  const serve = (): void => {
    if (resources.find(StageKind)?.strategy !== strategy) resources.add({ ...served, strategy });
  };
  serve();
  // KWOK's definition would let in the Stages that cannot be played here.
  objects.subscribe(CustomResourceDefinition, serve);
}
