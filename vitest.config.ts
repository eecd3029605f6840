import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,test,tools,examples}/**/*.test.ts'],
    // Many tests spend their time waiting for other programs.
    maxWorkers: Math.min(availableParallelism() + 2, 8),
    // The source keeps no module-level state, so test files can share what they import.
    isolate: false,
    // Frozen objects prove that nobody changes what the store shares.
    env: { KUBETWIN_FREEZE: '1' },
    // The examples import the built package by its name, and need it as a user gets it.
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
    experimental: { fsModuleCache: true, fsModuleCachePath: '.cache/vitest' },
  },
});
