import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { type Context, outputOf, temporaryFolder } from './support/commands.ts';
import { needProgram, ROOT } from './support/programs.ts';

const TIMEOUT_MS = 400_000;

const LIBRARY_USER = `
import { createCluster } from 'kubetwin';

const cluster = await createCluster({ nodes: 1, clock: 'virtual' });
await cluster.apply('{ apiVersion: v1, kind: ConfigMap, metadata: { name: hello } }');
await cluster.advance('1h');
console.log(cluster.kubeconfig.includes('certificate-authority-data'));
await cluster.stop();
`;

const TYPED_USER = `
import { type Client, createCluster, Deployment, type Fault, kindOf, Pod, StatusError } from 'kubetwin';
import { connect, type Provider, startNode } from 'kubetwin/node';
import * as nodeTest from 'kubetwin/node-test';

const Widget = kindOf<{ spec: { size: number } }>('example.com/v1', 'Widget', 'widgets', true);
const fault: Fault = { verb: 'update', error: 409 };

await nodeTest.withCluster({ faults: [fault] })('types', async ({ cluster }, context) => {
  await using fork = await createCluster({ from: await cluster.snapshot() });
  const size: number = (await fork.client.get(Widget, { name: 'a' })).spec.size;
  const { items } = await fork.client.list(Pod);
  await fork.waitFor(Deployment, 'web', ({ status }) => status.readyReplicas === size + items.length);
  context.after(() => fork.stop().catch((error) => error instanceof StatusError && error.code));
});

export const join = async (provider: Provider, client: Client) => [provider, client, startNode, await connect()];

const cluster = await createCluster();
// @ts-expect-error
await createCluster({ clock: 'sundial' });
// @ts-expect-error
await cluster.client.create(Pod, { spec: { containers: 1 } });
// @ts-expect-error
await createCluster({ adoptsAllPods: true });
// @ts-expect-error
cluster.client.connection;
// @ts-expect-error
(await cluster.snapshot()).forkWith;
`;

const VITEST_USER = `
import { withCluster } from 'kubetwin/vitest';

withCluster({ prepare: (cluster) => cluster.apply('crds') })('types', async ({ cluster }) => {
  await cluster.advance('1h');
  // @ts-expect-error
  await cluster.rewind('1h');
});
`;

/** A new project outside the checkout, with kubetwin as its only dependency. */
async function projectWith(context: Context, source: string): Promise<string> {
  const cwd = temporaryFolder(context);
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  await outputOf('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', source], {
    cwd,
    timeoutMs: TIMEOUT_MS,
  });
  return cwd;
}

async function expectWorkingCommand(context: Context, cwd: string): Promise<void> {
  needProgram(context, 'kubectl');
  const env = { KUBETWIN_HOME: join(cwd, 'state'), KUBECACHEDIR: join(cwd, 'cache') };
  const args = ['run', '--', 'kubectl', 'get', 'nodes'];
  const nodes = await outputOf(join(cwd, 'node_modules/.bin/kubetwin'), args, { cwd, env });
  expect(nodes.match(/^sim-node-\d +Ready/gm) ?? [], nodes).toHaveLength(3);
}

/** Checks our declarations too, as a project without `skipLibCheck` would. */
async function expectStrictTypes(cwd: string): Promise<void> {
  const compilerOptions = {
    strict: true,
    module: 'nodenext',
    target: 'es2022',
    lib: ['es2023', 'esnext.disposable'],
    noEmit: true,
    types: ['node'],
    typeRoots: [join(ROOT, 'node_modules/@types')],
  };
  const compile = async (source: string, options = {}) => {
    writeFileSync(join(cwd, 'user.ts'), source);
    const project = { compilerOptions: { ...compilerOptions, ...options }, files: ['user.ts'] };
    writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify(project));
    expect(await outputOf(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), '-p', cwd])).toBe('');
  };
  await compile(TYPED_USER);
  // Only now, since the other entry points must do without it. Its own declarations need a browser's types.
  symlinkSync(join(ROOT, 'node_modules/vitest'), join(cwd, 'node_modules/vitest'));
  await compile(VITEST_USER, { skipLibCheck: true });

  const folders = readdirSync(join(cwd, 'node_modules/kubetwin/dist/types'));
  expect(folders.filter((name) => /^(store|registry|server|auth|schema|controllers)$/.test(name))).toEqual([]);
}

describe('installed outside the checkout', { timeout: TIMEOUT_MS }, () => {
  test('the packed tarball gives the command, the library, its types and the licences', async (context) => {
    const folder = temporaryFolder(context);
    const tarball = await outputOf('npm', ['pack', '--silent', '--pack-destination', folder], { cwd: ROOT });
    const cwd = await projectWith(context, join(folder, tarball.trim()));

    await expectWorkingCommand(context, cwd);
    writeFileSync(join(cwd, 'user.js'), LIBRARY_USER);
    expect(await outputOf(process.execPath, ['user.js'], { cwd })).toBe('true\n');
    await expectStrictTypes(cwd);
    expect(readFileSync(join(cwd, 'node_modules/kubetwin/dist/LICENSES.txt'), 'utf8')).toMatch(/^commander \d/m);
  });

  test('a git URL gives the command', async (context) => {
    if (!existsSync(join(ROOT, '.git'))) context.skip('not a git checkout');
    const commit = await outputOf('git', ['rev-parse', 'HEAD'], { cwd: ROOT });
    await expectWorkingCommand(context, await projectWith(context, `git+${pathToFileURL(ROOT)}#${commit.trim()}`));
  });
});

test('the lockfile names no registry', () => {
  expect(readFileSync(join(ROOT, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});
