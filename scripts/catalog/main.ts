// Rewrites the catalog and the generated types from the reference cluster's programs (Linux x86-64 only).
//
//   tsx scripts/catalog/main.ts [KUBECONFIG]
//
// It starts a reference API server of its own, unless it is given the kubeconfig of an untouched one.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { CatalogRecord } from '../../src/schema/catalog/records.ts';
import { extractCatalog } from './extract.ts';
import { GoProgram } from './go-types.ts';
import { Reference } from './reference.ts';
import { generateTypes } from './typescript.ts';

const ROOT = resolve(import.meta.dirname, '../..');

function referenceCluster(...args: string[]): string {
  return execFileSync(join(ROOT, 'tools/reference-cluster'), args, { encoding: 'utf8' }).trim();
}

function extractFrom(kubeconfig: string): CatalogRecord {
  const bin = referenceCluster('bin');
  // Only kubectl has the types of metrics.k8s.io.
  const structs = ['kube-apiserver', 'kubectl'].flatMap((name) => [...new GoProgram(join(bin, name)).structs()]);
  return extractCatalog(new Reference(join(bin, 'kubectl'), kubeconfig), structs);
}

function extractFromNewServer(): CatalogRecord {
  const folder = mkdtempSync(join(tmpdir(), 'kubetwin-catalog-'));
  try {
    return extractFrom(referenceCluster('up', folder, '--api-only'));
  } finally {
    referenceCluster('down', folder);
    rmSync(folder, { recursive: true });
  }
}

/** One entry per line, so that a new Kubernetes release makes a readable diff. */
function printCatalog(catalog: CatalogRecord): string {
  const sections = Object.entries(catalog).map(([name, section]: [string, object]) => {
    if (Array.isArray(section)) return `"${name}":[\n${section.map((item) => JSON.stringify(item)).join(',\n')}\n]`;
    const lines = Object.entries(section).map(([key, value]) => `"${key}":${JSON.stringify(value)}`);
    return `"${name}":{\n${lines.join(',\n')}\n}`;
  });
  return `{\n${sections.join(',\n')}\n}\n`;
}

const [kubeconfig] = process.argv.slice(2);
const catalog = kubeconfig === undefined ? extractFromNewServer() : extractFrom(kubeconfig);
writeFileSync(join(ROOT, 'src/schema/catalog/catalog.json'), printCatalog(catalog));
rmSync(join(ROOT, 'src/kube/generated'), { recursive: true, force: true });
mkdirSync(join(ROOT, 'src/kube/generated'));
for (const [path, text] of generateTypes(catalog)) writeFileSync(join(ROOT, 'src/kube', path), text);
