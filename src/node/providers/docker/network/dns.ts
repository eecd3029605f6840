// The DNS messages that pods' resolvers exchange with us.
import { ipBytes, portBytes as twoBytes } from './programs.ts';

export type DnsRecord =
  | { readonly type: 'A'; readonly ip: string }
  | { readonly type: 'CNAME'; readonly target: string }
  | { readonly type: 'SRV'; readonly target: string; readonly port: number };

/** Every record of a name, which is in lower case. Undefined if there is no such name. */
export type Resolver = (name: string) => Promise<readonly DnsRecord[] | undefined>;

const TYPES = { A: 1, CNAME: 5, SRV: 33 };
const [NO_ERROR, SERVER_FAILURE, NO_SUCH_NAME] = [0, 2, 3];
const [RESPONSE, AUTHORITATIVE, RECURSION_DESIRED, RECURSION_AVAILABLE] = [0x8000, 0x400, 0x100, 0x80];
const HEADER_BYTES = 12;
const LONGEST_LABEL = 63;
const INTERNET = 1;
const TIME_TO_LIVE = 5;
const MOST_ALIASES = 8;
/** Older resolvers take no longer datagram, and we do not serve TCP. */
const LONGEST_ANSWER = 512;
const NAME_IN_QUESTION = twoBytes(0xc000 | HEADER_BYTES);

const numbers = (...values: readonly number[]): Buffer => Buffer.concat(values.map(twoBytes));
const nameBytes = (name: string): Buffer =>
  Buffer.concat([...name.split('.'), ''].flatMap((label) => [Buffer.of(label.length), Buffer.from(label, 'latin1')]));

function questionOf(query: Buffer): { name: string; type: number; end: number } | undefined {
  if (query.length < HEADER_BYTES || query.readUInt16BE(2) & RESPONSE || query.readUInt16BE(4) !== 1) return undefined;
  const labels: string[] = [];
  let at = HEADER_BYTES;
  for (let length; (length = query[at++]); at += length) {
    if (length > LONGEST_LABEL) return undefined;
    labels.push(query.toString('latin1', at, at + length));
  }
  if (at + 4 > query.length) return undefined;
  return { name: labels.join('.').toLowerCase(), type: query.readUInt16BE(at), end: at + 4 };
}

function recordBytes(owner: Buffer, record: DnsRecord): Buffer {
  const data =
    record.type === 'A'
      ? ipBytes(record.ip)
      : Buffer.concat([record.type === 'SRV' ? numbers(0, 100, record.port) : numbers(), nameBytes(record.target)]);
  return Buffer.concat([owner, numbers(TYPES[record.type], INTERNET, 0, TIME_TO_LIVE, data.length), data]);
}

async function answersFor(name: string, type: number, resolve: Resolver, depth = 0): Promise<Buffer[] | undefined> {
  const owner = depth === 0 ? NAME_IN_QUESTION : nameBytes(name);
  const records = await resolve(name);
  const [first] = records ?? [];
  if (first?.type !== 'CNAME' || type === TYPES.CNAME) {
    return records?.filter((record) => TYPES[record.type] === type).map((record) => recordBytes(owner, record));
  }
  const rest = depth < MOST_ALIASES ? await answersFor(first.target, type, resolve, depth + 1) : undefined;
  return [recordBytes(owner, first), ...(rest ?? [])];
}

/** Undefined for what is not a query. */
export async function answer(query: Buffer, resolve: Resolver): Promise<Buffer | undefined> {
  const question = questionOf(query);
  if (question === undefined) return undefined;
  const respond = (code: number, all: readonly Buffer[] = []): Buffer => {
    let size = question.end;
    const records = all.filter(({ length }) => (size += length) <= LONGEST_ANSWER);
    const flags = RESPONSE | AUTHORITATIVE | (query.readUInt16BE(2) & RECURSION_DESIRED) | RECURSION_AVAILABLE | code;
    const header = numbers(query.readUInt16BE(0), flags, 1, records.length, 0, 0);
    return Buffer.concat([header, query.subarray(HEADER_BYTES, question.end), ...records]);
  };
  return answersFor(question.name, question.type, resolve).then(
    (records) => respond(records ? NO_ERROR : NO_SUCH_NAME, records),
    () => respond(SERVER_FAILURE),
  );
}
