// Each reader of users' files, on the forms in which editors and PowerShell save them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadRemoteSettings } from '../src/client/remote-settings.ts';
import { readConfiguration } from '../src/cluster/config/schema.ts';
import { loadProfiles } from '../src/scheduler/config.ts';
import { virtualCluster } from './support/clusters.ts';
import { type Context, temporaryFolder } from './support/commands.ts';

const crlf = (text: string) => text.replaceAll('\n', '\r\n');
const FORMS: Record<string, (text: string) => string | Buffer> = {
  CRLF: crlf,
  'a BOM': (text) => `\ufeff${text}`,
  'UTF-16LE': (text) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'empty documents': (text) => `---\n# nothing\n---\n${text}---\n\n---\n`,
};

async function expectSameInEveryForm(context: Context, text: string, read: (path: string) => unknown, part: string) {
  const path = join(temporaryFolder(context), 'file.yaml');
  const readAs = async (content: string | Buffer) => {
    writeFileSync(path, content);
    return JSON.stringify(await read(path));
  };
  const clean = await readAs(text);
  expect(clean).toContain(part);
  for (const [form, save] of Object.entries(FORMS)) expect(await readAs(save(text)), form).toBe(clean);
}

test('manifests', async (context) => {
  const cluster = await virtualCluster(context, { apiOnly: true });
  const text = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    café\n    two\n';
  await expectSameInEveryForm(context, text, (path) => cluster.apply(path), '"café\\ntwo\\n"');
});

test('a config', (context) =>
  expectSameInEveryForm(
    context,
    'nodeGroups:\n  - name: general\n    count: 2\n',
    (path) => readConfiguration([path]),
    '"count":2',
  ));

test('a scheduler config', (context) => {
  const text = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - schedulerName: packer
`;
  return expectSameInEveryForm(context, text, loadProfiles, '"packer"');
});

test('a kubeconfig', (context) => {
  const text = `current-context: a
contexts:
  - { name: a, context: { cluster: a, user: a } }
clusters:
  - name: a
    cluster:
      server: https://127.0.0.1:6443
users:
  - { name: a, user: { token: secret } }
`;
  return expectSameInEveryForm(context, text, (kubeconfig) => loadRemoteSettings({ kubeconfig }), '127.0.0.1:6443');
});
