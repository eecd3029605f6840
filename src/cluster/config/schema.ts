// Checks a configuration, and turns its text into numbers. Loaded only when there is one.
import * as z from 'zod';
import { kwokGroups } from '../../autoscaler/kwok.ts';
import { UsageError } from '../../kube/errors.ts';
import { isObject, valueAt } from '../../kube/json.ts';
import { dnsLabelProblems, labelValueProblems, qualifiedNameProblems } from '../../kube/names.ts';
import type { KwokConfig } from '../../node/kwok/kwok.ts';
import { SETTINGS } from '../../node/providers/simulated/behaviour.ts';
import { readDocuments } from '../../schema/files.ts';
import { autoscaler } from './autoscaler-schema.ts';
import { duration, named, parsed, parseWith, quantity, scalar } from './values.ts';
import { fault } from './fault-schema.ts';
import type { SourcedDocument } from './kwok.ts';

/** The fields that hold names and free text, not amounts. */
const TEXT_FIELDS = new RegExp(
  [
    /nodeGroups\[\d+]\.(name|zones|labels|annotations|taints|accelerators\[\d+]\.model)/,
    /podRules\[\d+]\.(match|logs)/,
    /faults\[\d+]\.(namespace|name|user|node|zone)/,
    /autoscaler\.priorities\.[^.]+\[\d+]/,
  ]
    .map(({ source }) => `^${source}`)
    .join('|'),
);

const size = z.int().min(0).max(100_000);
const qualifiedName = named(qualifiedNameProblems);
const labelValue = named(labelValueProblems);
const resources = z.record(qualifiedName, quantity);
const labels = z.record(qualifiedName, labelValue);

const nodeGroup = z
  .strictObject({
    name: named(dnsLabelProblems),
    count: size.optional(),
    min: size.optional(),
    max: size.optional(),
    resources: resources.optional(),
    allocatable: resources.optional(),
    accelerators: z
      .array(z.strictObject({ resourceType: qualifiedName, model: scalar.optional(), available: quantity }))
      .optional(),
    zones: z.array(labelValue).min(1).optional(),
    labels: labels.optional(),
    annotations: z.record(qualifiedName, scalar).optional(),
    taints: z
      .array(
        z.strictObject({
          key: qualifiedName,
          value: labelValue.optional(),
          effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
        }),
      )
      .optional(),
    bootTime: duration.optional(),
    hourlyCost: z.number().min(0).optional(),
    provider: z.enum(['simulated', 'docker']).optional(),
  })
  .refine(({ min = 0, max = Infinity }) => min <= max, { path: ['max'], message: 'must not be below min' })
  .refine(({ count, min = 0, max = Infinity }) => count === undefined || (min <= count && count <= max), {
    path: ['count'],
    message: 'must lie between min and max',
  })
  .transform((group) => ((group.count ?? group.min ?? group.max) === undefined ? { ...group, count: 1 } : group));

const usageText = z.union([
  z.string(),
  z.record(z.string(), scalar).transform((pairs) =>
    Object.entries(pairs)
      .map((pair) => pair.join('='))
      .join(','),
  ),
]);

const podRule = z
  .strictObject({
    match: z.strictObject({ namespace: scalar, name: scalar, labels, image: scalar, container: scalar }).partial(),
    startAfter: parsed(SETTINGS.startAfter),
    readyAfter: parsed(SETTINGS.readyAfter),
    runFor: parsed(SETTINGS.runFor),
    stopAfter: parsed(SETTINGS.stopAfter),
    exitCode: parsed(SETTINGS.exitCode),
    fail: parsed(SETTINGS.fail),
    usage: parsed(SETTINGS.usage, usageText),
    logs: scalar,
    exec: parsed(
      SETTINGS.exec,
      z.record(z.string(), z.unknown()).transform((answers) => JSON.stringify(answers)),
    ),
  })
  .partial()
  .transform(({ match = {}, ...behaviour }) => ({ match, behaviour }));

const configuration = z
  .strictObject({
    nodeGroups: z.array(nodeGroup).superRefine((groups, context) => {
      const at = groups.findIndex(({ name }, position) => groups.slice(0, position).some((each) => each.name === name));
      if (at >= 0) context.addIssue({ code: 'custom', path: [at, 'name'], message: 'another group has this name' });
    }),
    podRules: z.array(podRule),
    faults: z.array(fault),
    autoscaler,
    // The scheduler checks the rest.
    schedulerConfig: z.looseObject({ kind: z.literal('KubeSchedulerConfiguration') }),
    // The API checks the rest when they are applied.
    daemonSets: z.array(z.looseObject({ apiVersion: z.literal('apps/v1'), kind: z.literal('DaemonSet') })),
  })
  .partial();

export type Configuration = z.output<typeof configuration> & { readonly kwok?: KwokConfig };

export const parseConfiguration = (value: unknown, source: string): Configuration =>
  parseWith(configuration, value, source);

/** Says in our keys what the `kwok` provider's ConfigMaps and a KubeSchedulerConfiguration say. */
async function translated(documents: readonly unknown[], path: string): Promise<unknown[]> {
  const kindOf = (document: unknown): unknown => valueAt(document, ['kind']);
  const configMaps = documents.filter((document) => kindOf(document) === 'ConfigMap');
  const unread = new Map(configMaps.map((each) => [valueAt(each, ['metadata', 'name']), each]));
  const configMap = (name: string): unknown => {
    const found = unread.get(name);
    unread.delete(name);
    return found;
  };
  const rest = documents
    .filter((document) => !configMaps.includes(document))
    .map((document) => (kindOf(document) === 'KubeSchedulerConfiguration' ? { schedulerConfig: document } : document));
  if (configMaps.length === 0) return rest;
  const nodeGroups = await kwokGroups({ name: path, configMap });
  const [stray] = unread.keys();
  if (unread.size > 0)
    throw new UsageError(`${path}: the ConfigMap ${String(stray)} is not one of the kwok provider's`);
  return [...rest, { nodeGroups }];
}

const isKwokDocument = ({ document }: SourcedDocument): boolean =>
  typeof document.apiVersion === 'string' && /^(config\.)?kwok\.x-k8s\.io\//.test(document.apiVersion);

/** A `List`, such as `kubectl get` prints, stands for its items. */
async function documentsIn(path: string): Promise<SourcedDocument[]> {
  const itemsOf = (each: unknown): unknown => (isObject(each) && each.kind === 'List' ? (each.items ?? []) : [each]);
  return (await translated((await readDocuments(path, TEXT_FIELDS)).flatMap(itemsOf), path)).map((document) => {
    if (!isObject(document)) throw new UsageError(`${path}: the top level must be a map of keys such as nodeGroups`);
    return { path, document };
  });
}

/** The lists of several documents and files add up. */
export async function readConfiguration(paths: readonly string[]): Promise<Configuration> {
  const documents = (await Promise.all(paths.map(documentsIn))).flat();
  const ours = documents.filter((each) => !isKwokDocument(each));
  const merged = new Map<string, unknown>();
  for (const [key, value] of ours.flatMap(({ document }) => Object.entries(document))) {
    const earlier = merged.get(key);
    merged.set(key, Array.isArray(earlier) ? earlier.concat(value ?? []) : value);
  }
  const own = parseConfiguration(Object.fromEntries(merged), [...new Set(ours.map(({ path }) => path))].join(', '));
  if (ours.length === documents.length) return own;
  const { readKwokDocuments } = await import('./kwok.ts');
  return { ...own, kwok: readKwokDocuments(documents.filter(isKwokDocument)) };
}
