// The two programs that run in a pod's holder. They stand in for the pause image and for a node's network tools.
import { BUFFER, BUFFER_BYTES, packed, type Step } from './executable.ts';

/** Where a holder sees the folder with these programs and the routes. */
export const TOOLS = '/.kubetwin';
export const ROUTES_FILE = 'routes';

const [STDIN, STDOUT] = [0, 1];
const [SIGKILL, SIGCHLD, SIG_IGN] = [9, 17, 1];
const [AF_INET, AF_NETLINK, SOCK_STREAM, SOCK_RAW, NETLINK_NETFILTER] = [2, 16, 1, 3, 12];
const [SOL_SOCKET, SO_SNDBUFFORCE, MSG_DONTWAIT, SHUT_WR] = [1, 32, 0x40, 1];
const NETLINK_HEADER_BYTES = 16;
const SOCKET_ADDRESS_BYTES = 16;
const CHUNK_BYTES = 0x1_0000;

/**
 * Keeps the pod's namespaces alive and reaps its orphans. For each byte of input it hands the routes file to the
 * kernel, and prints the verdict as a 32-bit number: zero, or a negative error code.
 */
const HOLD: readonly Step[] = [
  { call: 'rt_sigaction', with: [SIGCHLD, packed(8, SIG_IGN, 0, 0, 0), 0, 8] },
  { label: 'await' },
  { call: 'read', with: [STDIN, BUFFER, 1] },
  { jump: 'sleep', when: 'failedOrZero' },
  { call: 'openat', with: [0, Buffer.from(`${TOOLS}/${ROUTES_FILE}\0`)], into: 'descriptor' },
  { call: 'read', with: ['descriptor', BUFFER, BUFFER_BYTES], into: 'count' },
  { call: 'close', with: ['descriptor'] },
  { call: 'socket', with: [AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER], into: 'descriptor' },
  { call: 'setsockopt', with: ['descriptor', SOL_SOCKET, SO_SNDBUFFORCE, packed(4, BUFFER_BYTES), 4] },
  { call: 'write', with: ['descriptor', BUFFER, 'count'] },
  { call: 'recvfrom', with: ['descriptor', BUFFER, CHUNK_BYTES, MSG_DONTWAIT], into: 'count' },
  { jump: 'unanswered', when: 'failed' },
  { call: 'write', with: [STDOUT, BUFFER + NETLINK_HEADER_BYTES, 4] },
  { jump: 'next', when: 'always' },
  { label: 'unanswered' },
  { call: 'write', with: [STDOUT, packed(4, -1), 4] },
  { label: 'next' },
  { call: 'close', with: ['descriptor'] },
  { jump: 'await', when: 'always' },
  { label: 'sleep' },
  { call: 'ppoll', with: [] },
  { jump: 'sleep', when: 'always' },
];

const copyUntilEnd = (label: string, from: number | 'descriptor', to: number | 'descriptor'): Step[] => [
  { label },
  { call: 'read', with: [from, BUFFER, CHUNK_BYTES], into: 'count' },
  { jump: `${label} ended`, when: 'failedOrZero' },
  { call: 'write', with: [to, BUFFER, 'count'] },
  { jump: `${label} ended`, when: 'failed' },
  { jump: label, when: 'always' },
  { label: `${label} ended` },
];

/** Reads a `socketAddress` and dials it from inside the pod. If that works, prints one byte and relays both ways. */
const CONNECT: readonly Step[] = [
  { call: 'read', with: [STDIN, BUFFER, SOCKET_ADDRESS_BYTES] },
  { call: 'socket', with: [AF_INET, SOCK_STREAM], into: 'descriptor' },
  { call: 'connect', with: ['descriptor', BUFFER, SOCKET_ADDRESS_BYTES] },
  { jump: 'exit', when: 'failed' },
  { call: 'write', with: [STDOUT, BUFFER, 1] },
  { call: 'clone', with: [SIGCHLD], into: 'child' },
  { jump: 'exit', when: 'failed' },
  { jump: 'send', when: 'zero' },
  ...copyUntilEnd('receive', 'descriptor', STDOUT),
  { call: 'kill', with: ['child', SIGKILL] },
  { jump: 'exit', when: 'always' },
  ...copyUntilEnd('send', STDIN, 'descriptor'),
  { call: 'shutdown', with: ['descriptor', SHUT_WR] },
  { label: 'exit' },
  { call: 'exit_group', with: [0] },
];

export const PROGRAMS = { hold: HOLD, connect: CONNECT };

export const ipBytes = (ip: string): Buffer => Buffer.from(ip.split('.').map(Number));
export const portBytes = (port: number): Buffer => Buffer.from([port >> 8, port]);

export const socketAddress = (ip: string, port: number): Buffer =>
  Buffer.concat([packed(2, AF_INET), portBytes(port), ipBytes(ip)], SOCKET_ADDRESS_BYTES);
