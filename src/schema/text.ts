/** Text that is mostly ASCII shows UTF-16 without a byte order mark by a zero in every other byte. */
function encodingOf([first, second, third, fourth]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0 && !fourth)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second && !third)) return 'utf-16be';
  return 'utf-8';
}

/** Reads UTF-8 or UTF-16, as editors and PowerShell write them. Drops byte order marks, and ends lines with `\n`. */
export function decodeText(bytes: Uint8Array): string {
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  // Joining files leaves the marks of the later ones at the start of a line.
  return text.replace(/\r\n?/g, '\n').replace(/^\ufeff/gm, '');
}
