// What the tools' command lines have in common.

/** Runs a tool whose `main` gives the exit code. An error becomes one line and exit code 2. */
export async function runTool(name: string, main: () => Promise<number>): Promise<void> {
  try {
    process.exitCode = await main();
  } catch (error) {
    console.error(`${name}: ${messageOf(error)}`);
    process.exitCode = 2;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function integerFlag(name: string, text: string, max: number): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > max) throw new Error(`--${name} must be from 1 to ${max}`);
  return Number(text);
}

/** Runs `action` on each item, in order, with at most `width` running at once. */
export async function inParallel<T>(
  items: readonly T[],
  width: number,
  action: (item: T) => Promise<unknown>,
): Promise<void> {
  const queue = items.values();
  const work = async (): Promise<void> => {
    for (const item of queue) await action(item);
  };
  await Promise.all(Array.from({ length: width }, work));
}
