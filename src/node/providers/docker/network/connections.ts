// The two ways from this process to a port of a pod.
import { isIPv4 } from 'node:net';
import { addAbortSignal, Duplex } from 'node:stream';
import type { HostPort } from '../../../../registry/backends.ts';
import { dial } from '../../../../transport/dial.ts';
import { ignoreError } from '../../../../transport/exchange.ts';
import type { Engine } from '../engine.ts';
import { LOOPBACK } from '../host-access.ts';
import { framesOf, startProcess } from '../processes.ts';
import { socketAddress, TOOLS } from './programs.ts';

const refusal = ({ host, port }: HostPort): Error => new Error(`dial tcp ${host}:${port}: connect: connection refused`);

export async function dialDirectly(address: HostPort, signal: AbortSignal): Promise<Duplex> {
  try {
    return await dial({ server: new URL(`http://${address.host}:${address.port}`) }, [], signal);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ECONNREFUSED' ? refusal(address) : error;
  }
}

/** Dials from inside the pod's holder, which costs a process but needs only the engine's socket. */
export async function dialThrough(
  engine: Engine,
  holder: string,
  address: HostPort,
  signal: AbortSignal,
): Promise<Duplex> {
  const ip = address.host === 'localhost' ? LOOPBACK : address.host;
  if (!isIPv4(ip)) throw new Error(`the Docker provider dials only IPv4 addresses, not "${ip}"`);
  const { socket } = await startProcess(engine, holder, [`${TOOLS}/connect`], { stdin: true, tty: false });
  addAbortSignal(signal, socket).write(socketAddress(ip, address.port));
  const frames = framesOf(socket);
  const greeting = await frames.next();
  if (greeting.done) throw refusal(address);
  const connection = new Duplex({
    allowHalfOpen: false,
    read() {
      frames.next().then(
        ({ done, value }) => this.push(done ? null : value.bytes),
        (error: Error) => this.destroy(error),
      );
    },
    // What is written after the other side has closed is lost, and must not cost the reader what it still has to read.
    write: (bytes: Buffer, _, done) => void socket.write(bytes, () => done()),
    final(done) {
      socket.end();
      done();
    },
    destroy(error, done) {
      socket.destroy();
      done(error);
    },
  });
  const early = greeting.value.bytes.subarray(1);
  if (early.length > 0) connection.push(early);
  return connection.on('error', ignoreError);
}
