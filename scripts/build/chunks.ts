/** One ES module that the bundler wrote. */
export interface Chunk {
  readonly name: string;
  readonly text: string;
  /** The source file that it stands for, if it is an entry point or the target of an `import()`. */
  readonly entryPoint: string | undefined;
  /** The chunks that it imports at once, and those that it imports on first use. */
  readonly imports: readonly string[];
  readonly lazy: readonly string[];
}

/** The roots and all that they import, each after its imports. */
export function reachable(
  chunks: ReadonlyMap<string, Chunk>,
  roots: readonly string[],
  follow: { lazy: boolean },
): Chunk[] {
  const seen = new Set<string>();
  const visit = (name: string): Chunk[] => {
    const chunk = chunks.get(name);
    if (!chunk || seen.has(name)) return [];
    seen.add(name);
    return [...[...chunk.imports, ...(follow.lazy ? chunk.lazy : [])].flatMap(visit), chunk];
  };
  return roots.flatMap(visit);
}
