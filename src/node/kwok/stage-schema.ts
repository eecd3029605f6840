// From a Stage object to a `Stage`.
import * as z from 'zod';
import { isObject, own } from '../../kube/json.ts';
import { parseDuration } from '../../kube/time.ts';
import type { KubeObject } from '../../kube/types.ts';
import { withoutNulls } from '../../schema/patch/merge.ts';
import { parseYaml } from '../../schema/yaml.ts';
import { spanOf } from './annotations.ts';
import { celOver, query, template } from './expressions.ts';
import type { Query } from './languages/jq.ts';
import { fail } from './languages/runtime.ts';
import type { TemplateHost } from './languages/template-pipeline.ts';
import type { Template } from './languages/template.ts';
import type { Action, Moment, Stage } from './stage.ts';

type Reader<T> = (object: KubeObject, moment: Moment) => T;
type Step = (object: KubeObject, host: TemplateHost) => Action[];

const optionals = <Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }, z.core.$strict> => z.strictObject(shape).partial();
const blankable = <T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> =>
  z.preprocess((value) => value || undefined, schema.optional()).optional();
const impersonation = z.never('acting as another user is not supported');
const pairs = z.record(z.string(), z.string());
const celOnSelf = z.strictObject({ expression: celOver('self') });

const requirement = {
  key: query,
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
  values: z.array(z.string()).optional(),
};

function testOf(key: Query, operator: string, values: readonly string[] = []): Reader<boolean> {
  const isListed = (output: unknown): boolean =>
    (typeof output === 'string' || typeof output === 'boolean' || (typeof output === 'number' && key.counts)) &&
    values.includes(String(output));
  const [byValue, wanted] = [operator.endsWith('In'), !operator.includes('Not')];
  return (object, { now }) => key.run(object, now).some((output) => !byValue || isListed(output)) === wanted;
}

const expression = optionals({ ...requirement, jq: z.strictObject(requirement), cel: celOnSelf }).transform(
  ({ jq, cel, ...inline }, context): Reader<boolean> => {
    if (cel) return (self, moment) => cel.expression({ self }, moment) === true;
    const { key, operator, values } = jq ?? inline;
    if (!key || !operator) context.addIssue('needs a key and an operator, or jq, or cel');
    else if (operator.endsWith('In') && !values?.length) context.addIssue(`the operator ${operator} needs values`);
    else return testOf(key, operator, values);
    return z.NEVER;
  },
);

const selector = optionals({ matchLabels: pairs, matchAnnotations: pairs, matchExpressions: z.array(expression) });

const source = optionals({
  expressionFrom: query,
  jq: z.strictObject({ expression: query }),
  cel: celOnSelf,
}).transform(
  ({ expressionFrom, jq, cel }): Reader<unknown> =>
    (self, moment) =>
      cel ? cel.expression({ self }, moment) : (jq?.expression ?? expressionFrom)?.run(self, moment.now)[0],
);

/** An RFC 3339 time to wait for, or a duration. */
function waitOf(value: unknown, now: number): number | undefined {
  if (typeof value !== 'string') return undefined;
  const time = /^\d{4}-\d\d-\d\dT/.test(value) ? Date.parse(value) : Number.NaN;
  return Number.isNaN(time) ? parseDuration(value) : time - now;
}

const delay = optionals({
  durationMilliseconds: z.int().min(0),
  durationFrom: source,
  jitterDurationMilliseconds: z.int().min(0),
  jitterDurationFrom: source,
}).transform(
  (given): Stage['delay'] =>
    (object, moment) =>
      spanOf(
        waitOf(given.durationFrom?.(object, moment), moment.now) ?? given.durationMilliseconds ?? 0,
        waitOf(given.jitterDurationFrom?.(object, moment), moment.now) ?? given.jitterDurationMilliseconds,
      ),
);

const fixed =
  (action: Action): Step =>
  () => [action];

const event = optionals({ type: z.string(), reason: z.string(), message: z.string() }).transform(
  ({ type = 'Normal', reason = '', message = '' }) => fixed({ kind: 'event', type, reason, message }),
);

const finalizerNames = z.array(z.strictObject({ value: z.string() }).transform(({ value }) => value));
const finalizers = optionals({ add: finalizerNames, remove: finalizerNames, empty: z.boolean() }).transform(
  ({ add = [], remove = [], empty }) =>
    fixed({
      kind: 'finalizers',
      change: (old) => [...new Set([...old.filter((each) => !empty && !remove.includes(each)), ...add])],
    }),
);

const deletion = z.boolean().transform((wanted) => (wanted ? fixed({ kind: 'delete' }) : undefined));

function rooted(data: object, root: string | undefined): object {
  if (!root) return data;
  if (!Array.isArray(data)) return { [root]: data };
  return data.map((each: unknown) => (isObject(each) ? { ...each, path: `/${root}${String(each.path)}` } : each));
}

function rendering(
  kind: 'patch' | 'apply',
  given: Pick<Extract<Action, { data: object }>, 'type' | 'subresource'> & { template: Template; root?: string },
): Step {
  const { type, subresource, root } = given;
  return (object, host) => {
    const data = parseYaml(given.template(object, host));
    if (data === null) return [];
    if (typeof data !== 'object' || Array.isArray(data) !== (type === 'json')) {
      fail(`the template must give ${type === 'json' ? 'a list of operations' : 'a map'}`);
    }
    return [{ kind, type, subresource, data: rooted(data, root) }];
  };
}

const patch = optionals({
  root: z.string(),
  subresource: z.string(),
  type: z.enum(['json', 'merge', 'strategic']),
  impersonation,
})
  .extend({ template })
  .transform((given) => rendering('patch', given));

const apply = optionals({ subresource: z.string(), type: z.enum(['apply', 'merge', 'strategic']), impersonation })
  .extend({ template })
  .transform((given) => rendering('apply', given));

const step = optionals({ event, finalizers, patch, apply, delete: deletion }).transform((given) => [
  given.event,
  given.finalizers,
  given.patch,
  given.apply,
  given.delete,
]);

const next = optionals({
  event,
  finalizers,
  patches: z.array(patch),
  statusTemplate: blankable(template),
  statusSubresource: z.string(),
  statusPatchAs: impersonation,
  delete: deletion,
}).transform(({ patches = [], statusTemplate, statusSubresource: subresource = 'status', ...given }) => {
  const status = statusTemplate && rendering('patch', { template: statusTemplate, root: 'status', subresource });
  return [given.event, given.finalizers, ...(patches.length > 0 ? patches : [status]), given.delete];
});

const spec = optionals({
  selector,
  weight: z.int().min(0),
  weightFrom: source,
  delay,
  steps: z.array(step),
  next,
  // Every result is matched at once here, since the caches never lag behind our own writes.
  immediateNextStage: z.boolean(),
}).extend({ resourceRef: z.strictObject({ apiGroup: blankable(z.string()), kind: z.string().min(1) }) });

function matcherOf(given: z.output<typeof selector> | undefined): Stage['matches'] {
  if (given === undefined) return () => false;
  const { matchLabels = {}, matchAnnotations = {}, matchExpressions = [] } = given;
  const [labels, annotations] = [Object.entries(matchLabels), Object.entries(matchAnnotations)];
  return (object, moment) =>
    labels.every(([key, value]) => own(object.metadata.labels, key) === value) &&
    annotations.every(([key, value]) => own(object.metadata.annotations, key) === value) &&
    matchExpressions.every((test) => test(object, moment));
}

export const stageSchema: z.ZodType<Stage> = z
  .looseObject({ metadata: z.looseObject({ name: z.string().min(1) }), spec })
  .transform(({ metadata: { name }, spec: given }) => {
    const steps = (given.steps?.length ? given.steps.flat() : given.next) ?? [];
    return {
      name,
      target: { apiVersion: given.resourceRef.apiGroup ?? 'v1', kind: given.resourceRef.kind },
      matches: matcherOf(given.selector),
      weight(object, moment) {
        const found = given.weightFrom?.(object, moment);
        const weight = typeof found === 'number' || (typeof found === 'string' && found !== '') ? Number(found) : -1;
        return weight >= 0 && weight < Infinity ? weight : (given.weight ?? 0);
      },
      delay: given.delay ?? (() => undefined),
      actions: (object, host) => steps.flatMap((each) => each?.(object, host) ?? []),
    } satisfies Stage;
  });

export interface Problem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

/** The Stage, or what is wrong with it. */
export function readStage(object: KubeObject): Stage | Problem[] {
  const { success, data, error } = stageSchema.safeParse(withoutNulls(object));
  return success ? data : error.issues;
}
