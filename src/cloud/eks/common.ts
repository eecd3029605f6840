import { z } from 'zod';
import { textMap } from '../http/body.ts';
import type { Call, CloudRequest } from '../http/operation.ts';
import { pageOf } from '../http/paging.ts';
import type { Collection } from '../model/inventory.ts';
import { type Resource, type Site, type StateNames, stateOf } from '../model/resource.ts';

export const ACCOUNT = '123456789012';
export const CALLER_ARN = `arn:aws:iam::${ACCOUNT}:user/kubetwin`;
const DEFAULT_REGION = 'us-east-1';
export const PAGING = { size: 'maxResults', token: 'nextToken' };

const STATES: StateNames = { creating: 'CREATING', updating: 'UPDATING', deleting: 'DELETING', settled: 'ACTIVE' };

export const statusOf = (resource: Resource): string => stateOf(resource, STATES);

/** The `Credential` of a Signature Version 4 header: KEY/DATE/REGION/SERVICE/aws4_request. */
export function signatureOf({ headers }: CloudRequest): { readonly accessKeyId?: string; readonly region: string } {
  const credential = /^AWS4-\S+ Credential=([^/]+)\/\d+\/([a-z][a-z\d-]{0,30})\//.exec(headers.authorization ?? '');
  return { accessKeyId: credential?.[1], region: credential?.[2] ?? DEFAULT_REGION };
}

export const arnOf = (call: Call, ...resource: readonly string[]): string =>
  `arn:aws:eks:${signatureOf(call).region}:${ACCOUNT}:${resource.join('/')}`;

export const epochSeconds = ({ inventory }: Call): number => inventory.now / 1000;

/** A subnet lies in one zone. We know no subnets, so each stands for the next zone. */
export const siteOf = (region: string, subnets: readonly string[] = []): Site => ({
  region,
  zones: ['a', 'b', 'c'].slice(0, subnets.length || undefined).map((letter) => region + letter),
});

export const privateDnsName = (address: string, region: string): string =>
  `ip-${address.replaceAll('.', '-')}.${region === 'us-east-1' ? 'ec2' : `${region}.compute`}.internal`;

export const nameOfAtMost = (length: number): z.ZodString =>
  z
    .string()
    .max(length)
    .regex(
      /^[0-9A-Za-z][\w-]*$/,
      'must hold only letters, digits, hyphens and underscores, and start with a letter or digit',
    );

/** What every create takes. */
export const Creation = z.looseObject({ clientRequestToken: z.string().optional(), tags: textMap.default({}) });
export type Creation = z.infer<typeof Creation>;

/** A create that is sent again with its token gets the resource that it made the first time. */
export function createOnce<Document extends Creation>(
  collection: Collection<Document>,
  name: string,
  document: Document,
): Resource<Document> {
  const earlier = collection.find(name);
  const token = document.clientRequestToken;
  return token && earlier?.document.clientRequestToken === token ? earlier : collection.create(name, document);
}

export function namesPage({ query }: Call, key: string, all: readonly Resource[]): object {
  const { items, next } = pageOf(all, query, PAGING);
  return { [key]: items.map(({ name }) => name), nextToken: next };
}
