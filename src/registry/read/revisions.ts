// Reading `resourceVersion` and `continue`.
import { badRequest, messageOf, StatusError } from '../../kube/errors.ts';
import { isObject, quote } from '../../kube/json.ts';
import type { ResourceCall } from '../../kube/request.ts';
import { parseJson } from '../../schema/json.ts';
import { showPlain, unclassified } from '../../schema/patch/errors.ts';

/** 0 where the client named none, or said that any will do. */
export function revisionOf({ verb, parameters: { resourceVersion = '' } }: ResourceCall): number {
  if (/^\d*$/.test(resourceVersion)) return Number(resourceVersion);
  const cause = `strconv.ParseUint: parsing ${quote(resourceVersion)}: invalid syntax`;
  const message = `resourceVersion: Invalid value: ${quote(resourceVersion)}: ${cause}`;
  throw verb === 'get' || verb === 'watch' ? unclassified(message) : badRequest(`invalid resource version: ${message}`);
}

export function requireReached(revision: number, current: number): void {
  if (revision <= current) return;
  throw new StatusError(504, 'Timeout', `Timeout: Too large resource version: ${revision}, current: ${current}`, {
    causes: [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }],
    retryAfterSeconds: 1,
  });
}

const TOKEN_VERSION = 'meta.k8s.io/v1';

/** Where the next page starts. A revision of -1 asks for the rest as it is now. */
export interface Continuation {
  readonly revision: number;
  readonly start: string;
}

export function formatContinue({ revision, start }: Continuation): string {
  return Buffer.from(JSON.stringify({ v: TOKEN_VERSION, rv: revision, start })).toString('base64url');
}

export function parseContinue(token: string): Continuation {
  const refuse = (cause: string): StatusError =>
    badRequest(`invalid continue token: continue key is not valid: ${cause}`);
  const stray = token.search(token.length % 4 === 1 ? /[^\w-]|.$/ : /[^\w-]/);
  if (stray >= 0) throw refuse(`illegal base64 data at input byte ${stray}`);
  let value: unknown;
  try {
    value = parseJson(Buffer.from(token, 'base64url').toString());
  } catch (error) {
    throw refuse(messageOf(error));
  }
  const { v: version = '', rv: revision, start } = isObject(value) ? value : {};
  if (version !== TOKEN_VERSION) throw refuse(`server does not recognize this encoded version ${showPlain(version)}`);
  if (typeof revision !== 'number' || revision === 0)
    throw refuse(`incorrect encoded start resourceVersion (version ${version})`);
  if (typeof start !== 'string' || start === '') throw refuse(`encoded start key empty (version ${version})`);
  if (/(^|\/)\.\.?(\/|$)/.test(start)) throw refuse(start);
  return { revision, start };
}

const TOO_OLD =
  'The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results. Continuing with the provided token results in an inconsistent list - objects that were created, modified, or deleted between the time the first chunk was returned and now may show up in the list.';

/** The refusal carries a token with which the client may go on, at the price of consistency. */
export class ContinueExpired extends StatusError {
  readonly #token: string;

  constructor(start: string) {
    super(410, 'Expired', TOO_OLD);
    this.#token = formatContinue({ revision: -1, start });
  }

  override get status(): StatusError['status'] {
    return { ...super.status, metadata: { continue: this.#token } };
  }
}
