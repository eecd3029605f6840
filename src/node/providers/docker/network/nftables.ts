// Routes as nf_tables rules, in the kernel's own message format. Each pod applies them to its own namespace only.
import type { HostPort } from '../../../../registry/backends.ts';
import { packed } from './executable.ts';
import { ipBytes, portBytes } from './programs.ts';

/** Sends what a pod addresses to `ip` on to one of the targets. Without `port`, whatever is sent there. */
export interface Route {
  readonly ip: string;
  readonly port?: { readonly number: number; readonly protocol: string };
  readonly targets: readonly HostPort[];
}

const MESSAGES = { begin: 0x10, end: 0x11, newTable: 0xa00, newChain: 0xa03, newRule: 0xa06, deleteRules: 0xa08 };
const FLAGS = { request: 0x1, acknowledge: 0x4, create: 0x400, append: 0x800 };
const PROTOCOLS: Readonly<Record<string, number>> = { TCP: 6, UDP: 17, SCTP: 132 };
const [IPV4, NF_TABLES, NESTED] = [2, 10, 0x8000];
const [OUTPUT_HOOK, DNAT_PRIORITY, DNAT] = [3, -100, 1];
const [NETWORK_HEADER, TRANSPORT_HEADER, META_PROTOCOL, META_RANDOM] = [1, 2, 16, 24];
const [EQUAL, LESS] = [0, 2];
const [TABLE, CHAIN] = ['kubetwin', 'services'];

/** Keyed by the attributes' numbers. A list repeats its attribute. */
interface Attributes {
  readonly [type: number]: number | string | Buffer | Attributes | Attributes[];
}

function attribute(type: number, payload: Buffer): Buffer {
  return Buffer.concat([packed(2, 4 + payload.length, type), payload], 4 + Math.ceil(payload.length / 4) * 4);
}

function encode(attributes: Attributes): Buffer {
  const encodeOne = (type: number, value: Attributes[number]): Buffer => {
    if (typeof value === 'number') return attribute(type, packed(4, value).swap32());
    if (typeof value === 'string') return attribute(type, Buffer.from(`${value}\0`));
    if (Buffer.isBuffer(value)) return attribute(type, value);
    if (Array.isArray(value)) return Buffer.concat(value.map((each) => encodeOne(type, each)));
    return attribute(type | NESTED, encode(value));
  };
  return Buffer.concat(Object.entries(attributes).map(([type, value]) => encodeOne(Number(type), value)));
}

function message(type: number, flags: number, attributes: Attributes = {}): Buffer {
  const isFrame = type === MESSAGES.begin || type === MESSAGES.end;
  const body = Buffer.concat([isFrame ? packed(1, 0, 0, 0, NF_TABLES) : packed(1, IPV4, 0, 0, 0), encode(attributes)]);
  return Buffer.concat([packed(4, 16 + body.length), packed(2, type, flags | FLAGS.request), packed(4, 0, 0), body]);
}

const expression = (name: string, data: Attributes): Attributes => ({ 1: name, 2: data });
const loadHeader = (header: number, offset: number, length: number): Attributes =>
  expression('payload', { 1: 1, 2: header, 3: offset, 4: length });
const loadMeta = (key: number): Attributes => expression('meta', { 1: 1, 2: key });
const loadValue = (register: number, value: Buffer): Attributes =>
  expression('immediate', { 1: register, 2: { 1: value } });
const compare = (operator: number, value: Buffer): Attributes =>
  expression('cmp', { 1: 1, 2: operator, 3: { 1: value } });

const matchAddress = (ip: string): Attributes[] => [loadHeader(NETWORK_HEADER, 16, 4), compare(EQUAL, ipBytes(ip))];
const matchPort = ({ number, protocol }: NonNullable<Route['port']>): Attributes[] => [
  loadMeta(META_PROTOCOL),
  compare(EQUAL, packed(1, PROTOCOLS[protocol] ?? 0)),
  loadHeader(TRANSPORT_HEADER, 2, 2),
  compare(EQUAL, portBytes(number)),
];
const matchOneIn = (count: number): Attributes[] =>
  count === 1 ? [] : [loadMeta(META_RANDOM), compare(LESS, portBytes(Math.round(0x1_0000 / count)))];
const sendTo = ({ host, port }: HostPort): Attributes[] => [
  loadValue(1, ipBytes(host)),
  loadValue(2, portBytes(port)),
  expression('nat', { 1: DNAT, 2: IPV4, 3: 1, 5: 2 }),
];

function rulesOf({ ip, port, targets }: Route): Buffer[] {
  return targets.map((target, at) => {
    const steps = [...matchAddress(ip), ...(port ? matchPort(port) : []), ...matchOneIn(targets.length - at)];
    const rule = { 1: TABLE, 2: CHAIN, 4: { 1: [...steps, ...sendTo(target)] } };
    return message(MESSAGES.newRule, FLAGS.create | FLAGS.append, rule);
  });
}

/** One transaction that replaces all earlier routes. The first that matches counts. Open connections stay. */
export function transactionFor(routes: readonly Route[]): Buffer {
  const chain = { 1: TABLE, 3: CHAIN, 4: { 1: OUTPUT_HOOK, 2: DNAT_PRIORITY }, 7: 'nat' };
  return Buffer.concat([
    message(MESSAGES.begin, 0),
    message(MESSAGES.newTable, FLAGS.create, { 1: TABLE }),
    message(MESSAGES.newChain, FLAGS.create, chain),
    message(MESSAGES.deleteRules, 0, { 1: TABLE, 2: CHAIN }),
    ...routes.flatMap(rulesOf),
    // It changes nothing. Being last, it is acknowledged after any error, so the first answer is the verdict.
    message(MESSAGES.newTable, FLAGS.create | FLAGS.acknowledge, { 1: TABLE }),
    message(MESSAGES.end, 0),
  ]);
}
