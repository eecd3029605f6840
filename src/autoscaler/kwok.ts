// Node groups from the ConfigMaps of the cluster autoscaler's `kwok` provider.
import { UsageError } from '../kube/errors.ts';
import { isObject, type JsonObject, omit, own, valueAt } from '../kube/json.ts';
import { ZONE_LABEL } from '../node/groups.ts';
import { parseDocuments } from '../schema/files.ts';

export const KWOK_CONFIG = 'kwok-provider-config';
export const KWOK_TAINT = { key: 'kwok-provider', value: 'true', effect: 'NoSchedule' };
export const KWOK_GROUP_PREFIX = 'cluster-autoscaler.kwok.nodegroup/';

export interface KwokSource {
  /** Names the source in errors. */
  readonly name: string;
  configMap(name: string): unknown;
  /** For `readNodesFrom: cluster`. */
  readonly nodes?: readonly unknown[];
}

function mapAt(value: unknown, ...path: string[]): JsonObject {
  const found = valueAt(value, path);
  return isObject(found) ? found : {};
}

function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = valueAt(value, path);
  return (typeof found === 'string' && found !== '') || typeof found === 'number' ? String(found) : undefined;
}

function documentsIn(source: KwokSource, name: string, key: string): Promise<unknown[]> {
  const text = textAt(source.configMap(name), 'data', key);
  if (text === undefined) throw new UsageError(`${source.name}: there is no ConfigMap ${name} with the key "${key}"`);
  return parseDocuments(text, `${source.name}: ConfigMap ${name}`);
}

async function templatesFor(config: unknown, source: KwokSource): Promise<readonly unknown[]> {
  const from = textAt(config, 'readNodesFrom');
  if (from === 'cluster' && source.nodes) return source.nodes;
  if (from !== 'configmap') {
    throw new UsageError(
      `${source.name}: readNodesFrom must be configmap${source.nodes ? ' or cluster' : ' in a file'}`,
    );
  }
  const documents = await documentsIn(
    source,
    textAt(config, 'configmap', 'name') ?? 'kwok-provider-templates',
    'templates',
  );
  return documents.flatMap((document) => valueAt(document, ['items']) ?? document);
}

/** The provider allows any label value, such as `m5.xlarge`, but a group's name starts the names of nodes. */
export const groupNameFor = (wish: string): string =>
  wish
    .toLowerCase()
    .slice(0, 50)
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^-|-$/g, '');

function groupOf(node: unknown, name: string, isTainted: boolean): JsonObject {
  const size = (key: string, otherwise: number): number =>
    Number(textAt(node, 'metadata', 'annotations', `${KWOK_GROUP_PREFIX}${key}-count`) ?? otherwise);
  const labels = mapAt(node, 'metadata', 'labels');
  const zone = own(labels, ZONE_LABEL);
  const taints = [valueAt(node, ['spec', 'taints']) ?? []]
    .flat()
    .filter((taint) => ![KWOK_TAINT.key, undefined].includes(textAt(taint, 'key')))
    .filter((taint) => !textAt(taint, 'key')?.startsWith('node.kubernetes.io/'))
    .map((taint) => omit(mapAt(taint), 'timeAdded'));
  const allocatable = mapAt(node, 'status', 'allocatable');
  return {
    name,
    min: size('min', 0),
    max: size('max', 200),
    count: Math.max(size('desired', 0), size('min', 0)),
    resources: { ...allocatable, ...mapAt(node, 'status', 'capacity') },
    allocatable,
    zones: zone === undefined ? undefined : [zone],
    labels: omit(labels, ZONE_LABEL, 'kubernetes.io/hostname'),
    taints: isTainted ? [...taints, KWOK_TAINT] : taints,
  };
}

/** As a config file would have them, and yet to be checked. A group's first node is its template. */
export async function kwokGroups(source: KwokSource): Promise<JsonObject[]> {
  const [config] = await documentsIn(source, KWOK_CONFIG, 'config');
  const label = textAt(config, 'nodegroups', 'fromNodeLabelKey');
  const annotation = textAt(config, 'nodegroups', 'fromNodeAnnotationKey');
  if ((label === undefined) === (annotation === undefined)) {
    throw new UsageError(`${source.name}: nodegroups needs exactly one of fromNodeLabelKey and fromNodeAnnotationKey`);
  }
  const groups = new Map<string, JsonObject>();
  for (const node of await templatesFor(config, source)) {
    const value = textAt(node, 'metadata', label ? 'labels' : 'annotations', label ?? annotation ?? '');
    if (value === undefined || groups.has(value)) continue;
    const name = groupNameFor(textAt(node, 'metadata', 'annotations', `${KWOK_GROUP_PREFIX}name`) ?? value);
    groups.set(value, groupOf(node, name, valueAt(config, ['nodes', 'skipTaint']) !== true));
  }
  return [...groups.values()];
}
