import type { Command } from 'commander';
import { UsageError } from '../../kube/errors.ts';
import { askAdmin, type TargetFlags, withTargetFlags } from '../admin.ts';

async function rbac(user: string, flags: TargetFlags): Promise<void> {
  const { items } = await askAdmin<{ items: object[] }>(flags, 'GET', `roles?user=${encodeURIComponent(user)}`);
  if (items.length === 0) throw new UsageError(`"${user}" has asked for nothing that needs a role`);
  const { formatYaml } = await import('../../schema/yaml.ts');
  process.stdout.write(items.map((role) => formatYaml(role)).join('---\n'));
}

export function addRbac(program: Command): void {
  withTargetFlags(
    program
      .command('rbac')
      .description('print the smallest roles that cover what a user has asked of a running cluster'),
  )
    .argument('<user>', 'such as system:serviceaccount:NAMESPACE:NAME')
    .action(rbac);
}
