// What an adapter is made of: operations that read a call, change the inventory, and give an answer.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Random } from '../../clock/random.ts';
import { CloudError } from '../model/errors.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';

export interface CloudRequest {
  readonly method: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
  /** The scheme, host and port that the client used. */
  readonly origin: string;
  readonly body: string;
}

/** What an adapter may know of the clusters that run. */
export interface ClusterFacts {
  /** PEM. */
  readonly ca: string;
  urlOf(clusterId: string): string;
  /** How many nodes a pool is meant to have, which the autoscaler may have changed. */
  sizeOf(pool: Resource): number;
}

export interface Call extends CloudRequest {
  readonly inventory: Inventory;
  readonly clusters: ClusterFacts;
  readonly random: Random;
  /** A part of the path, decoded. */
  param(name: string): string;
}

export class Answer {
  readonly status: number;
  /** Sent as JSON, unless it is text. */
  readonly body: object | string | undefined;
  readonly headers: OutgoingHttpHeaders;

  constructor(status: number, body?: object | string, headers: OutgoingHttpHeaders = {}) {
    this.status = status;
    this.body = body;
    this.headers = headers;
  }
}

export interface Operation {
  /** As in the vendor's reference. */
  readonly name: string;
  readonly method: string;
  readonly pattern: RegExp;
  /** Anything but an `Answer` is the body of a 200. */
  readonly handle: (call: Call) => object;
}

/** In a route, `{name}` is a segment without a colon, `{name+}` any segment, and `(a|b)` or `[ab]` a choice. */
export function operation(name: string, route: string, handle: Operation['handle']): Operation {
  const [method = '', path = ''] = route.split(' ');
  const source = path
    .replaceAll('.', '\\.')
    .replace(/\{(\w+)(\+?)\}/g, (_, key: string, any: string) => `(?<${key}>[^/${any ? '' : ':'}]+)`);
  return { name, method, pattern: new RegExp(`^${source}$`, 'i'), handle };
}

export function paramIn({ pattern }: Operation, path: string, name: string): string {
  const encoded = pattern.exec(path)?.groups?.[name] ?? '';
  try {
    return decodeURIComponent(encoded);
  } catch {
    throw new CloudError('malformed', `The path has a bad escape in ${encoded}.`);
  }
}

export const base64 = (text: string): string => Buffer.from(text).toString('base64');

export const bearerTokenIn = ({ authorization = '' }: IncomingHttpHeaders): string | undefined =>
  /^\s*bearer (\S+)/i.exec(authorization)?.[1];
