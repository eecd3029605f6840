import { test } from 'vitest';
import { startKubetwin } from './support/cli.ts';
import { startReference } from './support/reference.ts';
import { expectParity, SUITE_TIMEOUT_MS } from './support/suites.ts';

test('the real controller manager and scheduler work against our API', {
  timeout: SUITE_TIMEOUT_MS,
}, async (context) => {
  const { kubeconfig } = await startKubetwin(context, ['--bare', '--api-only']);
  await startReference(context, [`--against=${kubeconfig}`]);
  await expectParity(context, kubeconfig, ['controllers', 'scheduler'], ['--second-try']);
});
