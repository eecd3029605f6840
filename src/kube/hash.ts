import { canonicalJson } from './json.ts';

/** No vowels and no look-alike digits, so that generated names spell no words. */
const SAFE_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';

/** 32-bit FNV-1a of the text's UTF-8 bytes. */
export function fnv1a(text: string): number {
  let hash = 0x811c9dc5;
  const bytes = Buffer.from(text);
  for (let i = 0; i < bytes.length; i++) hash = Math.imul(hash ^ (bytes[i] as number), 0x01000193);
  return hash >>> 0;
}

function safeEncode(text: string): string {
  return text.replace(/./gs, (character) => SAFE_ALPHABET.charAt(character.charCodeAt(0) % SAFE_ALPHABET.length));
}

/** A `pod-template-hash`. It has the real one's form but not its value, which comes from a dump of Go's structs. */
export function templateHash(value: unknown, collisionCount?: number): string {
  return safeEncode(String(fnv1a(`${canonicalJson(value)}${collisionCount || ''}`)));
}
