// Rewrites src/auth/bootstrap-policy.json from a reference API server that no controller has touched.
//
//   tsx scripts/bootstrap-policy.ts "$(tools/reference-cluster up DIR --api-only)"
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isEmpty, omit } from '../src/kube/json.ts';
import type { Kind } from '../src/kube/kind.ts';
import { ClusterRole, ClusterRoleBinding, type KubeObject, Role, RoleBinding } from '../src/kube/types.ts';

const ROOT = resolve(import.meta.dirname, '..');
const BOOTSTRAP_LABEL = 'kubernetes.io/bootstrapping';

const run = (program: string, ...args: string[]): string => execFileSync(program, args, { encoding: 'utf8' }).trim();

function entryOf({ metadata: { name, namespace, labels = {} }, ...content }: KubeObject): string {
  const ownLabels = omit(labels, BOOTSTRAP_LABEL);
  return JSON.stringify({ name, namespace, labels: isEmpty(ownLabels) ? undefined : ownLabels, ...content });
}

function sectionOf({ apiVersion, plural }: Kind, kubeconfig: string): string {
  const kubectl = join(run(join(ROOT, 'tools/reference-cluster'), 'bin'), 'kubectl');
  const path = `/apis/${apiVersion}/${plural}?labelSelector=${BOOTSTRAP_LABEL}`;
  const { items } = JSON.parse(run(kubectl, '--kubeconfig', kubeconfig, 'get', '--raw', path)) as {
    items: KubeObject[];
  };
  return `"${plural}":[\n${items.map(entryOf).join(',\n')}\n]`;
}

const [kubeconfig] = process.argv.slice(2);
if (kubeconfig === undefined) throw new Error('usage: bootstrap-policy.ts KUBECONFIG');
const sections = [ClusterRole, ClusterRoleBinding, Role, RoleBinding].map((kind) => sectionOf(kind, kubeconfig));
writeFileSync(join(ROOT, 'src/auth/bootstrap-policy.json'), `{\n${sections.join(',\n')}\n}\n`);
