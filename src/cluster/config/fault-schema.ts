import * as z from 'zod';
import { duration, parseWith, scalar } from './values.ts';

const verb = z.enum(['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection']);
const time = z.preprocess((value) => (typeof value === 'number' ? `${value}ms` : value), duration);

const fields = z
  .strictObject({
    verb: z.preprocess((value) => [value].flat(), z.array(verb)),
    resource: z
      .string()
      .regex(/^[a-z\d.-]+(\/[a-z]+)?$/, 'must be a plural in lower case, such as pods or deployments.apps/status'),
    namespace: scalar,
    name: scalar,
    user: scalar,
    times: z.int().min(1),
    probability: z.number().min(0).max(1),
    error: z.int().min(400).max(599),
    retryAfter: z.int().min(0),
    delay: time,
    drop: z.boolean(),
    watches: z.enum(['end', 'expire']),
    node: scalar,
    zone: scalar,
    after: time,
    for: time,
  })
  .partial();

export type ParsedFault = z.output<typeof fields>;

const MATCHING = ['verb', 'resource', 'namespace', 'name', 'user'];
const OF_REQUESTS = [...MATCHING, 'times', 'probability', 'delay', 'for'];
/** What may stand beside each key that says what happens. The first that is present decides. */
const COMPANIONS = {
  node: ['for'],
  zone: ['for'],
  watches: MATCHING,
  error: [...OF_REQUESTS, 'retryAfter'],
  drop: OF_REQUESTS,
  delay: OF_REQUESTS,
};

export const fault: z.ZodType<ParsedFault> = fields.superRefine((value, context) => {
  const [effect, companions = []] = Object.entries(COMPANIONS).find(([key]) => key in value) ?? [];
  if (effect === undefined) return context.addIssue(`needs one of ${Object.keys(COMPANIONS).join(', ')}`);
  const stray = Object.keys(value).find((key) => key !== effect && key !== 'after' && !companions.includes(key));
  if (stray) context.addIssue({ code: 'custom', path: [stray], message: `does not go with ${effect}` });
});

export const parseFault = (value: unknown): ParsedFault => parseWith(fault, value, 'fault');
