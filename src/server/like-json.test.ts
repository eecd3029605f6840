import { expect, test } from 'vitest';
import { Random } from '../clock/random.ts';
import { LikeJson } from './like-json.ts';

test('each object of a run comes out as JSON.stringify writes it, whatever it shares with the one before', () => {
  const random = new Random(7);
  const pick = <T>(...options: T[]) => options[random.below(options.length)]!;
  const changed = (old: any, depth: number): unknown => {
    if (old !== undefined && random.below(3) === 0) return old;
    const size = pick(0, 1, 2, 3, 3, depth > 3 ? 10 : 2);
    const keys = Array.from({ length: size }, () => pick('0', '1', 'a', '"b"', '__proto__', ''));
    const inner = (key: string | number) => (Object.hasOwn(old ?? {}, key) ? old[key] : undefined);
    const form = depth > 5 ? 'scalar' : pick('scalar', 'list', 'object', 'object');
    if (form === 'list') return keys.map((_, at) => changed(inner(at), depth + 1));
    if (form === 'scalar') return pick<unknown>(null, 0, 1.5, true, '', 'é\n"');
    return Object.fromEntries(keys.map((key) => [key, pick(undefined, changed(inner(key), depth + 1))]));
  };
  const json = new LikeJson();
  const metadata = { managedFields: [{ fieldsV1: {} }] };
  let spec: unknown;
  for (let i = 0; i < 2000; i++) {
    const object = { metadata, spec: (spec = changed(spec, 1)) };
    expect(json.stringify(object)).toBe(JSON.stringify(object));
  }
});
