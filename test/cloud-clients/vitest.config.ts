import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/cloud-clients/*.check.ts'],
    testTimeout: 900_000,
    fileParallelism: false,
    expect: { poll: { timeout: 60_000 } },
  },
});
