import type { ResourceCall, User } from '../kube/request.ts';
import type { Admission } from './admission/admission.ts';
import type { RequestContext, Services } from './context.ts';
import type { Resource } from './resource.ts';

/** Who is calling, and what their transport adds to the call. */
export interface Caller {
  readonly user: User;
  /** Set for the cluster's own controllers, scheduler and nodes. */
  readonly isComponent?: boolean;
  /** Absent where nobody would read them; warnings are then not worked out at all. */
  readonly warn?: (message: string) => void;
  /** In bytes, where the body came over the wire. */
  readonly bodySize?: number;
  /** A complaint about each key that the body repeated. */
  readonly repeatedKeys?: readonly string[];
}

export interface Answer {
  readonly code: number;
  readonly body: object;
}

/** One call on its way through the registry. */
export class RegistryRequest implements RequestContext {
  readonly services: Services;
  readonly admission: Admission;
  readonly resource: Resource;
  readonly call: ResourceCall;
  readonly caller: Caller;
  readonly user: User;
  readonly dryRun: boolean;

  constructor(services: Services, admission: Admission, resource: Resource, call: ResourceCall, caller: Caller) {
    this.services = services;
    this.admission = admission;
    this.resource = resource;
    this.call = call;
    this.caller = caller;
    this.user = caller.user;
    this.dryRun = (call.parameters.dryRun?.length ?? 0) > 0;
  }

  get wantsWarnings(): boolean {
    return this.caller.warn !== undefined;
  }

  warn(message: string): void {
    this.caller.warn?.(message);
  }

  warnAll(messages: Iterable<string> | undefined): void {
    for (const message of messages ?? []) this.warn(message);
  }
}
