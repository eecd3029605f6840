// Reads case files and the recordings beside them, and writes recordings.
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Answer } from './normalise.ts';
import * as objects from './objects.ts';
import type { Entry, Lane, Step, Steps } from './step.ts';
import * as steps from './steps.ts';

export interface Case {
  /** `area/file/name` */
  id: string;
  area: string;
  name: string;
  lane?: Lane;
  steps: Step[];
  recordingFile: string;
  /** The names of all cases in the same file. */
  siblings: string[];
  recording: Answer[];
}

type Table = Record<string, Entry>;

const readJson = (file: string): unknown => JSON.parse(readFileSync(file, 'utf8'));
const readRecordings = (file: string): Record<string, Answer[]> =>
  existsSync(file) ? (readJson(file) as Record<string, Answer[]>) : {};
const flatten = (nested: Steps): Step[] => nested.flatMap((item) => (Array.isArray(item) ? flatten(item) : [item]));

async function readTable(file: string): Promise<Table> {
  if (file.endsWith('.json')) return readJson(file) as Table;
  const module = (await import(pathToFileURL(file).href)) as { default(shorthands: object): Table };
  return module.default({ ...objects, ...steps });
}

/** A glob selects the cases whose id it matches, and those under a matching area or file. */
function globToRegExp(glob: string): RegExp {
  const source = glob
    .replace(/[.+^$()|[\]{}\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source}(/|$)`);
}

export async function loadCases(dir: string, globs: readonly string[] = ['*']): Promise<Case[]> {
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((file) =>
    /(?<!\.expected)\.(mjs|json)$/.test(file),
  );
  const cases: Case[] = [];
  for (const file of files.sort().map((relative) => resolve(dir, relative))) {
    const table = await readTable(file);
    const stem = file.replace(/\.\w+$/, '');
    const area = basename(dirname(file));
    const recordingFile = `${stem}.expected.json`;
    const recordings = readRecordings(recordingFile);
    for (const [name, entry] of Object.entries(table)) {
      const { lane, steps: nested } = Array.isArray(entry) ? { steps: entry } : entry;
      cases.push({
        id: `${area}/${basename(stem)}/${name}`,
        area,
        name,
        lane,
        steps: flatten(nested),
        recordingFile,
        siblings: Object.keys(table),
        recording: recordings[name] ?? [],
      });
    }
  }
  const selected = globs.map(globToRegExp);
  return cases.filter(({ id }) => selected.some((pattern) => pattern.test(id)));
}

/** Writes one answer a line, and keeps the recordings of cases that did not run. */
export function saveRecordings(runs: readonly { case: Case; answers: Answer[] }[]): void {
  for (const {
    case: { recordingFile, name, siblings },
    answers,
  } of runs) {
    const recordings = { ...readRecordings(recordingFile), [name]: answers };
    const blocks = siblings
      .filter((key) => key in recordings)
      .map(
        (key) => `${JSON.stringify(key)}:[\n${recordings[key]?.map((answer) => JSON.stringify(answer)).join(',\n')}\n]`,
      );
    writeFileSync(recordingFile, `{\n${blocks.join(',\n')}\n}\n`);
  }
}
