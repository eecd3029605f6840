// A shell that knows only what `kubetwin cloud env` prints, for the vendors' own programs.
import { readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { delimiter, join } from 'node:path';
import { expect, type TestContext } from 'vitest';
import { KUBETWIN } from '../support/cli.ts';
import { startCloud } from '../support/cloud.ts';
import { outputOf, temporaryFolder } from '../support/commands.ts';
import { needProgram, ROOT, TOOLS } from '../support/programs.ts';

/** How many packets had no route, which in this namespace is every one that was not for loopback. */
function strayPackets() {
  const [names, values] = readFileSync('/proc/net/snmp', 'utf8')
    .split('\n', 2)
    .map((line) => line.split(' '));
  return Number(values[names.indexOf('OutNoRoutes')]);
}

/** The shell commands of a page in docs/cloud, from the block that follows a heading. */
export function commandsIn(page: string, heading: string, language = 'sh') {
  const text = readFileSync(join(ROOT, 'docs/cloud', page), 'utf8');
  return text.split(`## ${heading}\n`)[1].split(`\`\`\`${language}\n`)[1].split('```')[0];
}

export async function openShell(context: TestContext, programs: string[], flags: string[] = []) {
  if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('run this with: npm run test:cloud-clients');
  for (const program of ['kubectl', ...programs]) needProgram(context, program);
  const strays = strayPackets();
  const cloud = await startCloud(context, flags);
  const home = temporaryFolder(context);
  const env = [
    `HOME=${home}`,
    `KUBETWIN_HOME=${cloud.folder}`,
    `PATH=${TOOLS}${delimiter}${process.env.PATH}`,
    'CLOUDSDK_CORE_DISABLE_PROMPTS=1',
  ];
  const preamble = `kubetwin() { '${process.execPath}' '${KUBETWIN}' "$@"; }; eval "$(kubetwin cloud env)"`;
  return {
    home,
    run: (script: string) =>
      outputOf('env', ['-i', ...env, 'bash', '--norc', '-euc', `${preamble}\n${script}`], {
        cwd: home,
        timeoutMs: 800_000,
      }),
    expectNoStrayPackets: () => expect(strayPackets()).toBe(strays),
  };
}
