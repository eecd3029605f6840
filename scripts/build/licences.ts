import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The licences and notices of the packages that these bundled files belong to. */
export function licences(files: readonly string[]): string {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  return [...folders]
    .sort()
    .map(licenceOf)
    .join(`\n${'-'.repeat(80)}\n\n`);
}

function licenceOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json')) as Record<string, string>;
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice|copyrightnotice)\b/i.test(file));
  return `${[`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n')}\n`;
}
