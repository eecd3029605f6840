// Reading `resourceVersion` and `continue`.
import { badRequest, StatusError } from '../../kube/errors.ts';
import { isObject, quote } from '../../kube/json.ts';

/** 0 where the client named none, or said that any will do. */
export function revisionOf(resourceVersion = ''): number {
  if (/^\d*$/.test(resourceVersion)) return Number(resourceVersion);
  const cause = `strconv.ParseUint: parsing ${quote(resourceVersion)}: invalid syntax`;
  throw badRequest(`invalid resource version: resourceVersion: Invalid value: ${quote(resourceVersion)}: ${cause}`);
}

export function requireReached(revision: number, current: number): void {
  if (revision <= current) return;
  throw new StatusError(504, 'Timeout', `Timeout: Too large resource version: ${revision}, current: ${current}`, {
    causes: [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }],
    retryAfterSeconds: 1,
  });
}

/** Where the next page starts. A revision of -1 asks for the rest as it is now. */
export interface Continuation {
  readonly revision: number;
  readonly start: string;
}

export function formatContinue({ revision, start }: Continuation): string {
  return Buffer.from(JSON.stringify({ v: 'meta.k8s.io/v1', rv: revision, start })).toString('base64url');
}

export function parseContinue(token: string): Continuation {
  const refuse = (cause: string): StatusError =>
    badRequest(`invalid continue token: continue key is not valid: ${cause}`);
  const stray = token.search(/[^\w-]/);
  if (stray >= 0) throw refuse(`illegal base64 data at input byte ${stray}`);
  let value: unknown;
  try {
    value = JSON.parse(Buffer.from(token, 'base64url').toString());
  } catch {
    throw refuse('it does not hold JSON');
  }
  if (!isObject(value) || typeof value.rv !== 'number' || typeof value.start !== 'string') {
    throw refuse('it was not issued by this server');
  }
  return { revision: value.rv, start: value.start };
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
