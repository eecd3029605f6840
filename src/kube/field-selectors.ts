// Field selectors: `spec.nodeName=a,status.phase!=Failed`.

export interface FieldRequirement {
  readonly field: string;
  /** False for `!=`. */
  readonly equal: boolean;
  readonly value: string;
}

export type FieldSelector = readonly FieldRequirement[];

function unescapeValue(value: string): string {
  return value.replace(/\\(.?)|=/gsu, (sequence, escaped: string | undefined) => {
    if (escaped === undefined) throw new Error('invalid field selector: unescaped character in value: 61');
    if (!/[\\,=]/.test(escaped)) throw new Error(`invalid field selector: invalid escape sequence: ${sequence}`);
    return escaped;
  });
}

function splitTerms(text: string): string[] {
  const terms: string[] = [];
  let start = 0;
  for (let i = 0; i < text.length; i++) {
    if (text[i] === '\\') i++;
    else if (text[i] === ',') {
      terms.push(text.slice(start, i));
      start = i + 1;
    }
  }
  return [...terms, text.slice(start)].filter((term) => term !== '');
}

/** Throws an `Error` with the real server's message if the text is malformed. */
export function parseFieldSelector(text: string): FieldSelector {
  return splitTerms(text)
    .sort()
    .map((term) => {
      const operator = /!=|==?/.exec(term);
      if (operator === null) throw new Error(`invalid selector: '${text}'; can't understand '${term}'`);
      const value = unescapeValue(term.slice(operator.index + operator[0].length));
      return { field: term.slice(0, operator.index), equal: operator[0] !== '!=', value };
    });
}
