/** Why a call failed. Each cloud has its own status and code for each reason. */
export type Reason =
  | 'malformed'
  | 'invalid'
  | 'forbidden'
  | 'notFound'
  | 'exists'
  /** Another change to the resource has not finished. */
  | 'busy'
  /** The call is well formed, but the resource's state rules it out. */
  | 'precondition'
  | 'notImplemented'
  | 'internal';

export class CloudError extends Error {
  override readonly name = 'CloudError';
  readonly reason: Reason;
  /** Replaces the cloud's usual code for the reason. */
  readonly code: string | undefined;

  constructor(reason: Reason, message: string, code?: string) {
    super(message);
    this.reason = reason;
    this.code = code;
  }
}

export const invalid = (message: string): CloudError => new CloudError('invalid', message);

export const notImplemented = (what: string): CloudError =>
  new CloudError('notImplemented', `kubetwin does not implement ${what}`);
