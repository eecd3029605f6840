// The tokens in the kubeconfigs that a cluster hands out.
import { randomBytes } from 'node:crypto';
import { valueAt } from '../../kube/json.ts';
import type { Resource } from '../model/resource.ts';

export const ROLES = ['Admin', 'User', 'MonitoringUser'] as const;
export type Tokens = Readonly<Record<(typeof ROLES)[number], string>>;

const newToken = (): string => `kt${randomBytes(24).toString('hex')}`;

export const newTokens = (): Tokens => ({ Admin: newToken(), User: newToken(), MonitoringUser: newToken() });

export function holderOf(token: string, { document }: Resource): string | undefined {
  const role = ROLES.find((each) => valueAt(document, ['tokens', each]) === token);
  return role && `cluster${role}`;
}
