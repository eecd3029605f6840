import { parseInterlinkConfig } from '../../src/node/providers/interlink/config.ts';
import { InterlinkProvider } from '../../src/node/providers/interlink/provider.ts';
import { startSite } from '../support/interlink-site.ts';
import { providerContract } from '../support/provider-contract.ts';
import { shell } from './rig.ts';

for (const [title, plugin] of [
  ['interLink', false],
  ['interLink plugin', true],
] as const) {
  providerContract(title, {
    restarts: false,
    async create(component, context) {
      const { config } = await startSite(context, { plugin });
      return new InterlinkProvider(
        component,
        parseInterlinkConfig(config, 'test', { name: 'contract-1', taint: false }),
      );
    },
    containerFor: ({ name, output, exitCode }) =>
      shell(`echo ${output}; ${exitCode === undefined ? 'read line' : `exit ${exitCode}`}`, name),
  });
}
