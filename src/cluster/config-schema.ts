// Checks a configuration, and turns its text into numbers. Loaded only when there is one.
import * as z from 'zod';
import { messageOf, UsageError } from '../kube/errors.ts';
import { isObject } from '../kube/json.ts';
import { dnsLabelProblems, labelValueProblems, type NameCheck, qualifiedNameProblems } from '../kube/names.ts';
import { canonicalQuantity } from '../kube/quantity.ts';
import { parseDuration } from '../kube/time.ts';
import { SETTINGS } from '../node/providers/simulated/behaviour.ts';
import { readDocuments } from '../schema/files.ts';

/** YAML reads `true` and `16` as no strings, although users mean text. */
const scalar = z.union([z.string(), z.number(), z.boolean()], 'must be text or a number').transform(String);

/** `parse` throws an error whose message goes on from the value. */
function parsed<T>(parse: (text: string) => T, from: z.ZodType<string> = scalar): z.ZodType<T> {
  return from.transform((text, context) => {
    try {
      return parse(text);
    } catch (error) {
      context.addIssue(`"${text}" ${messageOf(error)}`);
      return z.NEVER;
    }
  });
}

function refuse(problem: string): never {
  throw new Error(problem);
}

const named = (check: NameCheck): z.ZodType<string> =>
  parsed((text) => (check(text).length === 0 ? text : refuse(`is not valid: ${check(text)[0]}`)));
const quantity = parsed(
  (text) =>
    (text.startsWith('-') ? undefined : canonicalQuantity(text)) ?? refuse('is not a quantity such as 500m or 64Gi'),
);
const duration = parsed((text) => {
  const length = parseDuration(text, { days: true }) ?? -1;
  return length >= 0 ? length : refuse('is not a duration such as 90s, 1h30m or 7d');
});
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
    // The API checks the rest when they are applied.
    daemonSets: z.array(z.looseObject({ apiVersion: z.literal('apps/v1'), kind: z.literal('DaemonSet') })),
  })
  .partial();

export type Configuration = z.output<typeof configuration>;

function describe(issue: z.core.$ZodIssue): string {
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]] : issue.path;
  const field = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`)).join('');
  const problem =
    issue.code === 'unrecognized_keys'
      ? 'there is no such key'
      : (issue.code === 'invalid_key' ? issue.issues[0] : issue)?.message
          .replace(/^Invalid input: expected .*, received undefined$/, 'is required')
          .replace(/^Invalid (input|option): /, '');
  return `${field.slice(1) || 'the top level'}: ${problem}`;
}

/** A key with nothing after it, as is left when its entries are commented out, counts as absent. */
function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, each]) => (each == null ? [] : [[key, withoutBlanks(each)]])),
  );
}

export function parseConfiguration(value: unknown, source: string): Configuration {
  const { data, error } = configuration.safeParse(withoutBlanks(value));
  if (data) return data;
  // A misspelt key often also makes a required one absent, and is the better thing to name.
  const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0];
  throw new UsageError(`${source}: ${issue ? describe(issue) : error.message}`);
}

/** The lists of several documents add up. */
export async function readConfiguration(path: string): Promise<Configuration> {
  const merged = new Map<string, unknown>();
  for (const document of await readDocuments(path)) {
    if (!isObject(document)) throw new UsageError(`${path}: the top level must be a map of keys such as nodeGroups`);
    for (const [key, value] of Object.entries(document)) {
      const earlier = merged.get(key);
      merged.set(key, Array.isArray(earlier) ? earlier.concat(value ?? []) : value);
    }
  }
  return parseConfiguration(Object.fromEntries(merged), path);
}
