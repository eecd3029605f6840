import type { Kind } from '../kube/kind.ts';

/** Synchronous reads of the stored objects, for decisions that every request needs. */
export interface ObjectReader {
  get<T>(kind: Kind<T>, name: string, namespace?: string): T | undefined;
  count(kind: Kind): number;
  list<T>(kind: Kind<T>, namespace?: string): readonly T[];
  /** Reports each later change: `object` is undefined for a deletion, `previous` for a creation. Returns how to stop. */
  subscribe<T>(kind: Kind<T>, listener: (object: T | undefined, previous: T | undefined) => void): () => void;
}
