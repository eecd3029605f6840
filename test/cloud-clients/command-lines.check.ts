// Each test runs its cloud's page in docs/cloud, as a reader would paste it.
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.ts';
import { commandsIn, openShell } from './shell.ts';

// Without this file, az looks for a newer version of itself.
const QUIET_AZ = `mkdir -p "$AZURE_CONFIG_DIR"
version=$(dpkg-query -Wf '\${Version}' azure-cli | cut -d- -f1)
echo '{"versions":{"azure-cli":{"local":"'$version'"},"core":{"local":"'$version'"}}}' >"$AZURE_CONFIG_DIR/versionCheck.json"`;

const CLOUDS = [
  { page: 'eks.md', programs: ['aws'], setUp: '', list: 'aws eks list-clusters --output text' },
  {
    page: 'gke.md',
    programs: ['gcloud', 'gke-gcloud-auth-plugin'],
    setUp: '',
    list: "gcloud container clusters list --format 'value(name)'",
  },
  { page: 'aks.md', programs: ['az'], setUp: QUIET_AZ, list: "az aks list --query '[].name' --output tsv" },
];

test.for(CLOUDS)(
  'the commands in $page make, use, resize and delete a cluster',
  async ({ page, programs, setUp, list }, context) => {
    const shell = await openShell(context, programs);
    const readyNodes = async () => (await shell.run('kubectl get nodes')).match(/\sReady\s/g)?.length;
    await shell.run(setUp);

    expect(await shell.run(commandsIn(page, 'Create a cluster'))).toContain('successfully rolled out');
    expect(await readyNodes()).toBe(2);
    expect(await shell.run(list)).toContain('demo');

    await shell.run(commandsIn(page, 'Resize'));
    expect(await readyNodes()).toBe(4);

    await shell.run(commandsIn(page, 'Delete'));
    expect(await shell.run(list)).not.toContain('demo');
    shell.expectNoStrayPackets();
  },
);

test.for(CLOUDS)('the JavaScript in $page prints the address of a cluster', async ({ page }, context) => {
  const shell = await openShell(context, []);
  const script = commandsIn(page, 'JavaScript', 'js');
  const output = await shell.run(`cd '${ROOT}'; '${process.execPath}' --input-type=module <<'END'\n${script}END`);
  expect(output).toMatch(/https:\/\/127\.0\.0\.1:\d+\/k8s\//);
  shell.expectNoStrayPackets();
});
