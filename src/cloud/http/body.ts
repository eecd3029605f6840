import { z } from 'zod';
import { isObject, type JsonObject } from '../../kube/json.ts';
import { applyMergePatch, withoutNulls } from '../../schema/patch/merge.ts';
import { CloudError, invalid } from '../model/errors.ts';
import type { CloudRequest } from './operation.ts';

export const textMap = z.record(z.string(), z.string());
export const texts = z.array(z.string());
export const count = z.int().min(0);
/** An object that is only kept and given back. */
export const opaque = z.looseObject({});

function parsed<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalid(`${issue?.path.join('.') || 'request'}: ${issue?.message}`);
}

function jsonOf(text: string): JsonObject {
  try {
    const value = withoutNulls(JSON.parse(text || '{}'));
    if (isObject(value)) return value;
  } catch {
    // Reported below, like any other body that is no object.
  }
  throw new CloudError('malformed', 'The request body is not a JSON object.');
}

/** Schemas name only the fields that we act on. The rest pass through, and a null counts as absent. */
export const bodyOf = <T>({ body }: CloudRequest, schema: z.ZodType<T>): T => parsed(schema, jsonOf(body));

/** `base` with `changes` laid over it: objects merge, anything else replaces, and `undefined` changes nothing. */
export const overlaid = <Base extends object, Changes extends object>(base: Base, changes: Changes): Base & Changes =>
  applyMergePatch(base as JsonObject, changes) as Base & Changes;
