// APIServices that name a Service: whether each is available, and where its requests go.
import type { Timer } from '../../clock/clock.ts';
import { findCondition, withCondition } from '../../kube/conditions.ts';
import { ignoreNotFound, isConflict, messageOf } from '../../kube/errors.ts';
import { equal } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import { seconds, timestamp } from '../../kube/time.ts';
import { APIService, type APIServiceSpec, EndpointSlice, Service } from '../../kube/types.ts';
import { originOf, type ServiceAddress, serverNameOf } from '../../registry/backends.ts';
import type { Services } from '../../registry/context.ts';
import type { KeyPair } from '../../transport/certificates.ts';
import type { Destination } from '../../transport/dial.ts';
import type { Api } from '../api.ts';
import type { Discovery, RemoteVersion } from '../discovery.ts';
import { type Availability, diagnose, PASSED, serviceNameOf, unavailable } from './availability.ts';

const FIRST_RETRY = seconds(1);
const LONGEST_RETRY = seconds(30);

/** Where the requests for a group version go. Without a destination they cannot be served. */
export interface Extension {
  readonly name: string;
  readonly destination?: Destination;
  readonly waiver?: string;
}

interface Verdict {
  readonly availability: Availability;
  /** Absent if discovery is to say nothing of it. */
  readonly listed?: RemoteVersion;
  readonly retries?: boolean;
}

const addressOf = ({ service }: APIServiceSpec): ServiceAddress | undefined =>
  service && { namespace: service.namespace ?? '', name: service.name ?? '', port: service.port };

export class Aggregator {
  readonly #services: Services;
  readonly #discovery: Discovery;
  readonly #clientCertificate: () => KeyPair;
  /** These four are by the name of the APIService. */
  readonly #remote = new Map<string, { readonly spec: APIServiceSpec; readonly service: ServiceAddress }>();
  readonly #retries = new Map<string, { readonly timer: Timer; readonly delay: number }>();
  readonly #checking = new Set<string>();
  readonly #outdated = new Set<string>();

  constructor({ services, discovery }: Api, clientCertificate: () => KeyPair) {
    this.#services = services;
    this.#discovery = discovery;
    this.#clientCertificate = clientCertificate;
  }

  start(): void {
    const { objects } = this.#services;
    const touch = (namespace: string | undefined, name = ''): void => {
      for (const [apiService, { service }] of this.#remote)
        if (keyOf(service) === keyOf({ namespace, name })) this.check(apiService);
    };
    objects.subscribe(APIService, (object, previous) => {
      if (!equal(object?.spec, previous?.spec)) this.#notice((object ?? previous)?.metadata.name ?? '', object?.spec);
    });
    objects.subscribe(Service, (object, previous) =>
      touch((object ?? previous)?.metadata.namespace, (object ?? previous)?.metadata.name),
    );
    objects.subscribe(EndpointSlice, (object, previous) => {
      const slice = object ?? previous;
      if (slice) touch(slice.metadata.namespace, serviceNameOf(slice));
    });
    for (const { metadata, spec } of objects.list(APIService)) this.#notice(metadata.name, spec);
  }

  /** Undefined where the server answers for itself. It does so for what it serves, unless a real process can. */
  extensionFor(group: string, version: string): Extension | undefined {
    const name = `${version}.${group}`;
    const remote = this.#remote.get(name);
    if (!remote) return undefined;
    const destination = this.#destinationOf(remote.spec, remote.service);
    if (destination) return { name, destination };
    if (this.#isServedHere(remote.spec)) return undefined;
    return { name, waiver: this.#services.backends.waive(remote.service, 'APIService', name) };
  }

  /** Brings an APIService's condition and its place in discovery up to date. */
  check(name: string): void {
    this.#outdated.add(name);
    if (this.#checking.has(name)) return;
    this.#checking.add(name);
    void this.#services.clock.track(this.#checkUntilCurrent(name));
  }

  #notice(name: string, spec: APIServiceSpec | undefined): void {
    const service = spec && addressOf(spec);
    if (service) this.#remote.set(name, { spec, service });
    if (service || this.#remote.delete(name)) this.check(name);
  }

  async #checkUntilCurrent(name: string): Promise<void> {
    const { clock, logger } = this.#services;
    // The change that asked for the check is still being committed.
    await clock.nextTurn();
    while (this.#outdated.delete(name) && !clock.stopped) {
      await this.#checkOnce(name).catch((error: unknown) => {
        if (isConflict(error)) this.#outdated.add(name);
        else if (!clock.stopped) logger.warn(`cannot check APIService ${name}: ${messageOf(error)}`);
      });
    }
    this.#checking.delete(name);
  }

  async #checkOnce(name: string): Promise<void> {
    const remote = this.#remote.get(name);
    const verdict = remote && (await this.#examine(name, remote.spec, remote.service));
    const last = this.#retries.get(name);
    last?.timer.cancel();
    this.#retries.delete(name);
    if (verdict?.retries) {
      const delay = last ? Math.min(last.delay * 2, LONGEST_RETRY) : FIRST_RETRY;
      this.#retries.set(name, { delay, timer: this.#services.clock.after(delay, () => this.check(name)) });
    }
    this.#discovery.setRemote(name, verdict?.listed);
    if (verdict) await this.#report(name, verdict.availability);
  }

  async #examine(name: string, spec: APIServiceSpec, service: ServiceAddress): Promise<Verdict> {
    const { backends, objects, clock } = this.#services;
    const { group = '', version = '' } = spec;
    const destination = this.#destinationOf(spec, service);
    if (!destination) {
      const message = backends.waive(service, 'APIService', name);
      if (message) return { availability: { status: 'True', reason: 'Waived', message } };
      return {
        availability: diagnose(objects, service),
        listed: this.#isServedHere(spec) ? undefined : { group, version },
      };
    }
    const { discover } = await clock.load(import('./extension-server.ts'));
    const resources = await discover(this.#services, spec, destination);
    if (typeof resources !== 'string') return { availability: PASSED, listed: { group, version, resources } };
    return { availability: unavailable('FailedDiscoveryCheck', resources), listed: { group, version }, retries: true };
  }

  async #report(name: string, availability: Availability): Promise<void> {
    const { objects, writes, clock } = this.#services;
    const current = objects.get(APIService, name);
    if (!current) return;
    const condition = { type: 'Available', lastTransitionTime: timestamp(clock.now()), ...availability };
    const conditions = withCondition(current.status.conditions, condition);
    if (equal(findCondition(conditions, 'Available'), findCondition(current.status.conditions, 'Available'))) return;
    const body = { ...current, status: { conditions } };
    await writes.perform(APIService, { verb: 'update', name, subresource: 'status', body }).catch(ignoreNotFound);
  }

  #isServedHere({ group, version }: APIServiceSpec): boolean {
    return this.#discovery.paths().includes(group ? `/apis/${group}/${version}` : `/api/${version}`);
  }

  #destinationOf(
    { caBundle, insecureSkipTLSVerify }: APIServiceSpec,
    service: ServiceAddress,
  ): Destination | undefined {
    const address = this.#services.backends.find(service);
    return (
      address && {
        server: new URL(originOf(address)),
        ca: caBundle && Buffer.from(caBundle, 'base64').toString(),
        serverName: serverNameOf(service),
        insecure: insecureSkipTLSVerify,
        clientCertificate: this.#clientCertificate(),
      }
    );
  }
}
