// Reaching a server through an HTTP or SOCKS5 proxy.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import type { Socket } from 'node:net';
import { cidrContains, parseCidr, parseIp } from '../kube/ip.ts';

const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'https:': 443, 'socks5:': 1080 };

export function addressOf({ hostname, port, protocol }: URL): { host: string; port: number } {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || DEFAULT_PORTS[protocol]) };
}

/** Reads `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` as Go does. Loopback is never proxied. */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string | undefined => env[name] || env[name.toLowerCase()] || undefined;
  const exemptions = ['localhost', '127.0.0.0/8', '::1', ...(variable('NO_PROXY') ?? '').split(',')];
  if (exemptions.some((pattern) => exempts(pattern.trim().toLowerCase(), server))) return undefined;
  return variable(server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
}

function exempts(pattern: string, server: URL): boolean {
  const { host, port } = addressOf(server);
  if (pattern === '*' || pattern === host) return true;
  const ip = parseIp(host);
  const cidr = parseCidr(pattern);
  if (cidr) return ip !== undefined && cidrContains(cidr, ip);
  const name = pattern.endsWith(`:${port}`) ? pattern.slice(0, pattern.lastIndexOf(':')) : pattern;
  if (name === server.hostname) return true;
  return name !== '' && ip === undefined && host.endsWith(`.${name.replace(/^\*?\./, '')}`);
}

/** Asks the proxy at the other end of `socket` to join it to the server. */
export function tunnel(socket: Socket, proxy: URL, server: URL, signal: AbortSignal): Promise<void> {
  const login = proxy.username ? [proxy.username, proxy.password].map(decodeURIComponent) : undefined;
  return (proxy.protocol === 'socks5:' ? socksTunnel : httpTunnel)(socket, server, login, signal);
}

async function httpTunnel(
  socket: Socket,
  server: URL,
  login: string[] | undefined,
  signal: AbortSignal,
): Promise<void> {
  const path = `${server.hostname}:${addressOf(server).port}`;
  const headers = {
    host: path,
    ...(login && { 'proxy-authorization': `Basic ${Buffer.from(login.join(':')).toString('base64')}` }),
  };
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  const [{ statusCode }] = (await once(asking, 'connect', { signal })) as [IncomingMessage];
  if (statusCode !== 200) throw new Error(`the proxy answered ${statusCode}`);
}

/** RFC 1928, and RFC 1929 for the login. */
async function socksTunnel(
  socket: Socket,
  server: URL,
  login: string[] | undefined,
  signal: AbortSignal,
): Promise<void> {
  const counted = (text: string): number[] => [Buffer.byteLength(text), ...Buffer.from(text)];
  const read = async (count: number): Promise<Buffer> => {
    let bytes: Buffer | null;
    while ((bytes = socket.read(count)) === null && !socket.readableEnded) await once(socket, 'readable', { signal });
    if (bytes?.length !== count) throw new Error('the proxy closed the connection');
    return bytes;
  };
  const ask = async (...message: number[]): Promise<number | undefined> => {
    socket.write(Buffer.from(message));
    return (await read(2))[1];
  };

  const method = await (login ? ask(5, 2, 0, 2) : ask(5, 1, 0));
  const admitted = method === 0 || (method === 2 && login && (await ask(1, ...login.flatMap(counted))) === 0);
  if (!admitted) throw new Error('the proxy refused to let us in');
  const { host, port } = addressOf(server);
  const outcome = await ask(5, 1, 0, 3, ...counted(host), port >> 8, port & 0xff);
  if (outcome !== 0) throw new Error(`the proxy could not connect (SOCKS reply ${outcome})`);
  // The reply ends with the proxy's own address (IPv4, IPv6 or a counted name) and port.
  const [, addressType, firstByte = 0] = await read(3);
  await read((addressType === 1 ? 3 : addressType === 4 ? 15 : firstByte) + 2);
}
