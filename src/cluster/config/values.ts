// The values that users write in configuration, and the one-line errors about them.
import * as z from 'zod';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { isObject } from '../../kube/json.ts';
import type { NameCheck } from '../../kube/names.ts';
import { canonicalQuantity } from '../../kube/quantity.ts';
import { parseDuration } from '../../kube/time.ts';

/** YAML reads `true` and `16` as no strings, although users mean text. */
export const scalar: z.ZodType<string> = z
  .union([z.string(), z.number(), z.boolean()], 'must be text or a number')
  .transform(String);

/** `parse` throws an error whose message goes on from the value. */
export function parsed<T>(parse: (text: string) => T, from: z.ZodType<string> = scalar): z.ZodType<T> {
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

export const named = (check: NameCheck): z.ZodType<string> =>
  parsed((text) => (check(text).length === 0 ? text : refuse(`is not valid: ${check(text)[0]}`)));
export const quantity: z.ZodType<string> = parsed(
  (text) =>
    (text.startsWith('-') ? undefined : canonicalQuantity(text)) ?? refuse('is not a quantity such as 500m or 64Gi'),
);
export const duration: z.ZodType<number> = parsed((text) => {
  const length = parseDuration(text, { days: true }) ?? -1;
  return length >= 0 ? length : refuse('is not a duration such as 90s, 1h30m or 7d');
});

function describe(issue: z.core.$ZodIssue): string {
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]] : issue.path;
  const field = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`)).join('');
  const problem =
    issue.code === 'unrecognized_keys'
      ? 'there is no such key'
      : (issue.code === 'invalid_key' ? issue.issues[0] : issue)?.message
          .replace(/^Invalid input: expected .*, received undefined$/, 'is required')
          .replace(/^Invalid (input|option): /, '');
  return field ? `${field.slice(1)}: ${problem}` : String(problem);
}

/** A key with nothing after it, as is left when its entries are commented out, counts as absent. */
function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, each]) => (each == null ? [] : [[key, withoutBlanks(each)]])),
  );
}

export function parseWith<T>(schema: z.ZodType<T>, value: unknown, source: string): T {
  const { success, data, error } = schema.safeParse(withoutBlanks(value));
  if (success) return data;
  // A misspelt key often also makes a required one absent, and is the better thing to name.
  const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0];
  throw new UsageError(`${source}: ${issue ? describe(issue) : error.message}`);
}
