// The fields of KWOK's kinds that hold a program. Each is compiled as it is read.
import * as z from 'zod';
import type { JsonObject } from '../../kube/json.ts';
import * as cel from '../../schema/cel/index.ts';
import { compileQuery } from './languages/jq.ts';
import { FormError, refuse } from './languages/runtime.ts';
import { compileTemplate } from './languages/template.ts';
import type { Moment } from './stage.ts';

/** Gives JSON, or undefined after an error. */
export type CelProgram = (bindings: JsonObject, moment: Moment) => unknown;

function compiled<T>(compile: (source: string) => T): z.ZodType<T> {
  return z.string().transform((source, context) => {
    try {
      return compile(source);
    } catch (error) {
      if (!(error instanceof FormError)) throw error;
      context.addIssue(error.message);
      return z.NEVER;
    }
  });
}

/** KWOK's quantities are only ever scaled and added, so here they are plain numbers. */
function libraryAt(moment: () => Moment): cel.Library {
  const secondsOf = (time: cel.Value): number => Date.parse(cel.toJson(time) as string) / 1000;
  const sinceSecond = (object: cel.Value): number => {
    const { metadata } = cel.toJson(object) as { metadata?: { creationTimestamp?: string } };
    return (moment().now - Date.parse(metadata?.creationTimestamp ?? cel.fail('it has no creation time'))) / 1000;
  };
  const now = (): cel.Value => cel.fromJson(new Date(moment().now).toISOString(), cel.TIMESTAMP);
  return {
    'Quantity(string): double': (text: string) => Number(cel.quantityValue(text).value.nanos) / 1e9,
    'Now(): timestamp': now,
    'Rand(): double': () => moment().random.fraction(),
    'UnixSecond(timestamp): double': secondsOf,
    'timestamp#UnixSecond(): double': secondsOf,
    'SinceSecond(dyn): double': sinceSecond,
    'dyn#SinceSecond(): double': sinceSecond,
  };
}

function compileCel(source: string, names: readonly string[]): CelProgram {
  let current: Moment;
  const variables = Object.fromEntries(names.map((name) => [name, cel.DYN]));
  const program = cel.tryCompile(source, { variables, library: libraryAt(() => current) });
  if (typeof program === 'string') refuse(program.split('\n', 1)[0] ?? '');
  return (bindings, moment) => {
    current = moment;
    const { value } = program.evaluate(bindings);
    return value === undefined ? undefined : cel.toJson(value);
  };
}

export const query = compiled(compileQuery);
export const template = compiled(compileTemplate);
export const celOver = (...names: string[]): z.ZodType<CelProgram> => compiled((source) => compileCel(source, names));
