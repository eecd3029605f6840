import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { parseDocuments, readDocuments } from './files.ts';
import { decodeText } from './text.ts';

const TEXT = '---\n# nothing here\n---\nname: café\nscript: |\n  one\n  two\n---\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each([
  ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n'))],
  ['a byte order mark', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16 with a mark', utf16(`\ufeff${TEXT}`)],
  ['little-endian UTF-16', utf16(TEXT)],
  ['big-endian UTF-16', utf16(TEXT).swap16()],
])('a file with %s reads like a clean one', async (_, bytes) => {
  expect(await parseDocuments(decodeText(bytes), 'app.yaml')).toEqual([{ name: 'café', script: 'one\ntwo\n' }]);
});

test('a fault is reported with its file and line', async () => {
  await expect(parseDocuments('a: 1\n---\nb: c: d\n', 'app.yaml')).rejects.toThrow(/^app\.yaml, line 3: /);
  await expect(parseDocuments('{\n"a": 1\n"b": 2}', 'app.json')).rejects.toThrow(
    /^app\.json, line 3: invalid character/,
  );
  await expect(readDocuments(tmpdir())).rejects.toThrow('it is a directory');
});
