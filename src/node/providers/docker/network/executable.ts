// Compiles a list of system calls into a static Linux executable, which runs in any image, even an empty one.

/** The numbers on amd64 and arm64. */
const SYSTEM_CALLS = {
  clone: [56, 220],
  close: [3, 57],
  connect: [42, 203],
  exit_group: [231, 94],
  kill: [62, 129],
  openat: [257, 56],
  ppoll: [271, 73],
  read: [0, 63],
  recvfrom: [45, 207],
  rt_sigaction: [13, 134],
  setsockopt: [54, 208],
  shutdown: [48, 210],
  socket: [41, 198],
  write: [1, 64],
} as const;

const VARIABLES = ['descriptor', 'count', 'child'] as const;
type Variable = (typeof VARIABLES)[number];

/** Bytes are passed by their address. */
type Argument = number | Variable | Uint8Array;
/** About the result of the latest call. */
type Condition = 'always' | 'zero' | 'failed' | 'failedOrZero';

export type Step =
  | { readonly call: keyof typeof SYSTEM_CALLS; readonly with: readonly Argument[]; readonly into?: Variable }
  | { readonly jump: string; readonly when: Condition }
  | { readonly label: string };

/** The program's only writable memory. */
export const BUFFER = 0x80_0000;
export const BUFFER_BYTES = 0x100_0000;

const LOAD_ADDRESS = 0x40_0000;
const PAGE = 0x1_0000;
const [FILE_HEADER_BYTES, SEGMENT_HEADER_BYTES] = [64, 56];
const HEADERS_BYTES = FILE_HEADER_BYTES + 2 * SEGMENT_HEADER_BYTES;

/** Little-endian numbers, each of so many bytes. */
export function packed(width: 1 | 2 | 4 | 8, ...values: readonly number[]): Buffer {
  const bytes = Buffer.alloc(values.length * 8);
  values.forEach((value, at) => bytes.writeBigInt64LE(BigInt(value), at * width));
  return bytes.subarray(0, values.length * width);
}

/** No instruction's length may depend on its value or distance. */
interface Processor {
  readonly machine: number;
  readonly column: 0 | 1;
  readonly registers: { number: number; result: number; arguments: readonly number[]; firstVariable: number };
  readonly systemCall: Buffer;
  load(register: number, value: number): Buffer;
  copy(to: number, from: number): Buffer;
  /** `distance` counts from the start of these instructions. */
  jump(when: Condition, distance: number): Buffer;
}

const AMD64_JUMPS = { always: [0x90, 0xe9], zero: [0x0f, 0x84], failed: [0x0f, 0x88], failedOrZero: [0x0f, 0x8e] };
const AMD64: Processor = {
  machine: 62,
  column: 0,
  registers: { number: 0, result: 0, arguments: [7, 6, 2, 10, 8, 9], firstVariable: 12 },
  systemCall: packed(1, 0x0f, 0x05),
  // mov r32, imm32
  load: (register, value) =>
    Buffer.concat([packed(1, 0x40 | (register >> 3), 0xb8 | (register & 7)), packed(4, value)]),
  // mov r64, r64
  copy: (to, from) => packed(1, 0x48 | ((from >> 3) << 2) | (to >> 3), 0x89, 0xc0 | ((from & 7) << 3) | (to & 7)),
  // test rax, rax; jcc rel32
  jump: (when, distance) => Buffer.concat([packed(1, 0x48, 0x85, 0xc0, ...AMD64_JUMPS[when]), packed(4, distance - 9)]),
};

const ARM64_CONDITIONS = { always: 0xe, zero: 0x0, failed: 0xb, failedOrZero: 0xd };
const ARM64: Processor = {
  machine: 183,
  column: 1,
  registers: { number: 8, result: 0, arguments: [0, 1, 2, 3, 4, 5], firstVariable: 19 },
  systemCall: packed(4, 0xd400_0001),
  // movz, movk
  load: (register, value) =>
    packed(4, 0x5280_0000 | ((value & 0xffff) << 5) | register, 0x72a0_0000 | ((value >>> 16) << 5) | register),
  // mov
  copy: (to, from) => packed(4, 0xaa00_03e0 | (from << 16) | to),
  // cmp x0, #0; b.cond
  jump: (when, distance) =>
    packed(4, 0xf100_001f, 0x5400_0000 | (((distance / 4 - 1) & 0x7_ffff) << 5) | ARM64_CONDITIONS[when]),
};

const PROCESSORS = { amd64: AMD64, arm64: ARM64 };
export type Architecture = keyof typeof PROCESSORS;
export const isArchitecture = (name: string): name is Architecture => Object.hasOwn(PROCESSORS, name);

function instructionsFor(
  step: Step,
  processor: Processor,
  addressOf: (data: Uint8Array) => number,
  distanceTo: (label: string) => number,
): Buffer {
  if ('label' in step) return Buffer.alloc(0);
  if ('jump' in step) return processor.jump(step.when, distanceTo(step.jump));
  const { registers } = processor;
  const registerOf = (variable: Variable): number => registers.firstVariable + VARIABLES.indexOf(variable);
  const pass = (register: number, argument: Argument = 0): Buffer =>
    typeof argument === 'string'
      ? processor.copy(register, registerOf(argument))
      : processor.load(register, typeof argument === 'number' ? argument : addressOf(argument));
  return Buffer.concat([
    ...registers.arguments.map((register, at) => pass(register, step.with[at])),
    processor.load(registers.number, SYSTEM_CALLS[step.call][processor.column]),
    processor.systemCall,
    ...(step.into ? [processor.copy(registerOf(step.into), registers.result)] : []),
  ]);
}

function elfOf(machine: number, image: Buffer): Buffer {
  const [LOADABLE, READ_EXECUTE, READ_WRITE, EXECUTABLE] = [1, 5, 6, 2];
  const size = HEADERS_BYTES + image.length;
  return Buffer.concat([
    Buffer.from('\x7fELF\x02\x01\x01'.padEnd(16, '\0'), 'latin1'),
    packed(2, EXECUTABLE, machine),
    packed(4, 1),
    packed(8, LOAD_ADDRESS + HEADERS_BYTES, FILE_HEADER_BYTES, 0),
    packed(4, 0),
    packed(2, FILE_HEADER_BYTES, SEGMENT_HEADER_BYTES, 2, 0, 0, 0),
    packed(4, LOADABLE, READ_EXECUTE),
    packed(8, 0, LOAD_ADDRESS, LOAD_ADDRESS, size, size, PAGE),
    packed(4, LOADABLE, READ_WRITE),
    packed(8, 0, BUFFER, BUFFER, 0, BUFFER_BYTES, PAGE),
    image,
  ]);
}

/** Arguments that a call leaves out are zero. */
export function compile(steps: readonly Step[], architecture: Architecture): Buffer {
  const processor = PROCESSORS[architecture];
  const constants = steps.flatMap((step) =>
    'with' in step ? step.with.filter((each) => typeof each === 'object') : [],
  );
  const unresolved = (): number => 0;
  const pieces = [...steps.map((step) => instructionsFor(step, processor, unresolved, unresolved)), ...constants];
  const offsetOf = (piece: number): number => pieces.slice(0, piece).reduce((sum, { length }) => sum + length, 0);
  const addressOf = (data: Uint8Array): number => LOAD_ADDRESS + HEADERS_BYTES + offsetOf(pieces.indexOf(data));
  const offsetOfLabel = (label: string): number =>
    offsetOf(steps.findIndex((step) => 'label' in step && step.label === label));
  const code = steps.map((step, at) =>
    instructionsFor(step, processor, addressOf, (label) => offsetOfLabel(label) - offsetOf(at)),
  );
  return elfOf(processor.machine, Buffer.concat([...code, ...constants]));
}
