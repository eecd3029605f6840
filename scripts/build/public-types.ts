// Cuts declarations down to what the entry points can reach by name, so that no internal type, and no import of a
// bundled library, is shipped. It reads tsc's own regular output, in which each statement starts a line.
import { posix } from 'node:path';

/** `import { a as b } from 'x'` and its like. Without `from`, the names are the file's own. */
interface Link {
  readonly text: string;
  readonly from: string | undefined;
  /** Absent for `export *`. */
  readonly names?: readonly { readonly text: string; readonly original: string; readonly local: string }[];
}

interface Module {
  readonly links: readonly Link[];
  readonly declarations: readonly { readonly name: string; readonly text: string }[];
  /** The names that are needed, or `EVERYTHING`. */
  readonly needed: Set<string>;
}

const EVERYTHING = '*';
/** A statement's comment counts as part of it. */
const STATEMENT_START = /^(?<!\*\/\n)(?=(?:\/\*(?:[^*]|\*(?!\/))*\*\/\n)*(?:import|export|declare|interface|type) )/m;
const COMMENT = /\/\*[\s\S]*?\*\//g;
const DECLARATION =
  /^(?:export )?(?:declare )?(?:abstract )?(?:interface|type|class|const|function|namespace) ([\w$]+)/;
const LINK = /^(?:import|export) (?:type )?(?:\{(.*)\}|\* as (\w+)|\*)(?: from ['"](.*)['"])?;$/s;
const INLINE_IMPORT = /import\(['"](.+?)['"]\)\.([\w$]+)/g;
/** A name, unless it is that of a member or a parameter. */
const REFERENCE = /(?<![\w$.])[A-Za-z_$][\w$]*(?![\w$]|\??[:(])/g;

function linkOf(code: string): Link | undefined {
  const [text, list, namespace, from] = LINK.exec(code) ?? [];
  if (text === undefined) return undefined;
  if (namespace) return { text, from, names: [{ text: '', original: EVERYTHING, local: namespace }] };
  const names = list?.split(',').flatMap((item) => {
    const [original = '', local = original] = item
      .trim()
      .replace(/^type /, '')
      .split(' as ');
    return original ? [{ text: item.trim(), original, local }] : [];
  });
  return { text, from, names };
}

function parse(file: string, source: string): Module {
  const links: Link[] = [];
  const declarations: { name: string; text: string }[] = [];
  for (const text of source.split(STATEMENT_START)) {
    const code = text.replace(COMMENT, '').trim();
    const name = DECLARATION.exec(code)?.[1];
    const link = linkOf(code);
    if (link) links.push(link);
    else if (name) declarations.push({ name, text: text.trimEnd() });
    else if (code) throw new Error(`${file}: cannot read the declaration ${code.slice(0, 80)}`);
  }
  return { links, declarations, needed: new Set() };
}

const isNeeded = ({ needed }: Module, name: string, statement: string): boolean =>
  needed.has(name) || (needed.has(EVERYTHING) && /^export /m.test(statement));

function print(module: Module): string {
  const links = module.links.flatMap(({ text, names }) => {
    const kept = names?.filter(({ local }) => isNeeded(module, local, text)).map((name) => name.text);
    return kept?.length === 0 ? [] : text.replace(/\{.*\}/s, () => `{ ${kept?.join(', ')} }`);
  });
  const kept = module.declarations.filter(({ name, text }) => isNeeded(module, name, text));
  return [...links, ...kept.map(({ text }) => text), 'export {};\n'].join('\n');
}

/** The text of each file that is left, by its path. `read` gives a `.d.ts` file as tsc wrote it. */
export function publicTypes(entries: readonly string[], read: (file: string) => string): Map<string, string> {
  const modules = new Map<string, Module>();

  function follow(importer: string, from: string | undefined, name: string): void {
    if (from === undefined) need(importer, name);
    else if (from.startsWith('.')) need(posix.join(posix.dirname(importer), from).replace(/\.[jt]s$/, '.d.ts'), name);
  }

  function need(file: string, name: string): void {
    const module = modules.get(file) ?? parse(file, read(file));
    modules.set(file, module);
    if (module.needed.has(name)) return;
    module.needed.add(name);
    const asked = { ...module, needed: new Set([name]) };
    for (const { text, from, names } of module.links) {
      if (names === undefined) follow(file, from, name);
      for (const { original, local } of names ?? []) if (isNeeded(asked, local, text)) follow(file, from, original);
    }
    for (const { text } of module.declarations.filter((each) => isNeeded(asked, each.name, each.text))) {
      const code = text.replace(COMMENT, '');
      for (const [, from, imported = ''] of code.matchAll(INLINE_IMPORT)) follow(file, from, imported);
      for (const [reference] of code.replace(/(['"]).*?\1/g, '').matchAll(REFERENCE)) need(file, reference);
    }
  }

  for (const entry of entries) need(entry, EVERYTHING);
  return new Map([...modules].map(([file, module]) => [file, print(module)]));
}
