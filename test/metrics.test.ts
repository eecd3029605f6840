import { expect, test } from 'vitest';
import { startKubetwin } from './support/cli.ts';

test('metrics count requests and stored objects, and made-up paths add no series', async (context) => {
  const { kubectl, run } = await startKubetwin(context, ['--bare', '--api-only']);
  await kubectl('create', 'secret', 'generic', 'one');
  await kubectl('create', 'secret', 'generic', 'two');
  await run('kubectl', ['get', '--raw', '/api/v1/unicorns']);

  const metrics = await kubectl('get', '--raw', '/metrics');
  const labels =
    'component="apiserver",dry_run="",group="",resource="secrets",scope="resource",subresource="",verb="POST",version="v1"';
  expect(metrics).toContain(`apiserver_request_total{code="201",${labels}} 2\n`);
  expect(metrics).toContain(`apiserver_request_duration_seconds_bucket{${labels},le="+Inf"} 2\n`);
  expect(metrics).toContain('apiserver_storage_objects{resource="secrets"} 2\n');
  expect(metrics).not.toContain('unicorns');
});
