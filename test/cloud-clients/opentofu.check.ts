import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needProgram } from '../support/programs.ts';
import { commandsIn, openShell } from './shell.ts';

// The name under which conda-forge installs it.
const PROVIDER =
  'terraform {\n required_providers {\n aws = { source = "registry.terraform.io/hashicorp/aws" }\n }\n}\n';

const EXTRAS = `
resource "aws_eks_addon" "dns" {
  cluster_name = aws_eks_cluster.demo.name
  addon_name   = "coredns"
}
resource "aws_eks_fargate_profile" "batch" {
  cluster_name           = aws_eks_cluster.demo.name
  fargate_profile_name   = "batch"
  pod_execution_role_arn = "arn:aws:iam::123456789012:role/pods"
  subnet_ids             = ["subnet-1"]
  selector { namespace = "batch" }
}
resource "aws_eks_access_entry" "viewer" {
  cluster_name  = aws_eks_cluster.demo.name
  principal_arn = "arn:aws:iam::123456789012:role/viewer"
}
resource "aws_eks_access_policy_association" "viewer" {
  cluster_name  = aws_eks_cluster.demo.name
  principal_arn = aws_eks_access_entry.viewer.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
  access_scope { type = "cluster" }
}
`;

test('OpenTofu applies an EKS cluster, finds nothing to change, updates it and destroys it', async (context) => {
  const shell = await openShell(context, ['tofu', 'aws']);
  const plugins = process.env.TOFU_PLUGINS ?? join(needProgram(context, 'tofu'), '../../plugins');
  const apply = async (configuration: string) => {
    writeFileSync(join(shell.home, 'main.tf'), PROVIDER + configuration);
    await shell.run(`tofu init -plugin-dir '${plugins}'; tofu apply -auto-approve -no-color`);
    expect(await shell.run('tofu plan -no-color')).toContain('No changes.');
    return shell.run('aws eks update-kubeconfig --name demo >&2; kubectl get nodes --no-headers -l team');
  };
  const documented = commandsIn('eks.md', 'OpenTofu and Terraform', 'hcl');

  expect((await apply(documented)).match(/\sReady\s/g)).toHaveLength(2);
  const changed = documented
    .replace('desired_size = 2', 'desired_size = 3')
    .replaceAll('"web"', '"data"')
    .replace('["api"]', '["audit"]');
  expect((await apply(changed + EXTRAS)).match(/\sReady\s/g)).toHaveLength(3);

  await shell.run('tofu destroy -auto-approve');
  expect(await shell.run('aws eks list-clusters --output text')).toBe('');
  shell.expectNoStrayPackets();
});
