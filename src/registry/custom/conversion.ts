import type { Awaitable } from '../../kube/awaitable.ts';
import { equal, withField } from '../../kube/json.ts';
import type { CustomResourceDefinition, KubeObject } from '../../kube/types.ts';
import { coerce } from '../../schema/custom/coerce.ts';
import { asResource } from '../../schema/custom/schema.ts';
import type { Services } from '../context.ts';
import type { Conversion } from '../strategy.ts';
import { convertByWebhook } from './conversion-webhook.ts';
import { kindIn, storageVersionOf, versionsOf } from './definition.ts';

/**
 * Objects keep the version in which they were last written. On the way out each is made to fit the present schema of
 * that version, which is how a new default shows in old objects, and is then converted.
 */
export function customConversion(
  definition: CustomResourceDefinition,
  servedVersion: string,
  services: Services,
): Conversion<KubeObject> {
  const apiVersionOf = (version = ''): string => kindIn(definition, version).apiVersion;
  const schemas = new Map(
    versionsOf(definition).map(({ name, schema }) => [apiVersionOf(name), asResource(schema?.openAPIV3Schema ?? {})]),
  );
  const [served, storage] = [apiVersionOf(servedVersion), apiVersionOf(storageVersionOf(definition)?.name)];
  const { strategy, webhook } = definition.spec.conversion ?? {};

  const fit = (object: KubeObject, defaults: boolean): KubeObject => {
    const schema = schemas.get(object.apiVersion);
    return schema ? (coerce(object, schema, { defaults }) as KubeObject) : object;
  };
  // Carrying on without the webhook is honest only if the other version keeps every field as it is.
  const isWaived = (relabelled: readonly KubeObject[]): boolean =>
    relabelled.every((object) => equal(fit(object, false), object)) &&
    services.backends.waive(webhook?.clientConfig?.service, 'conversion webhook of', definition.metadata.name) !==
      undefined;
  const convert = (objects: readonly KubeObject[], apiVersion: string): Awaitable<readonly KubeObject[]> => {
    const foreign = objects.filter((object) => object.apiVersion !== apiVersion);
    if (foreign.length === 0) return objects;
    const merge = (converted: readonly KubeObject[]): KubeObject[] => {
      const replacements = new Map(converted.map((object, index) => [foreign[index], fit(object, false)]));
      return objects.map((object) => replacements.get(object) ?? object);
    };
    const relabelled = foreign.map((object) => withField(object, 'apiVersion', apiVersion));
    if (strategy !== 'Webhook' || !webhook || isWaived(relabelled)) return merge(relabelled);
    return convertByWebhook(services, webhook, foreign, apiVersion).then(merge);
  };

  return {
    toStored: async (object) => (await convert([object], storage))[0] as KubeObject,
    fromStored: (objects) =>
      convert(
        objects.map((object) => fit(object, true)),
        served,
      ),
  };
}
