// Users' regular expressions, in Go's syntax and in linear time. Load this module lazily: the engine is large.

import { RE2JS, RE2JSException } from 're2js';

export type Pattern = RE2JS;

/** The pattern, or what is wrong with it. */
export function compilePattern(source: string): Pattern | string {
  try {
    return RE2JS.compile(source);
  } catch (error) {
    if (error instanceof RE2JSException) return error.message;
    throw error;
  }
}
