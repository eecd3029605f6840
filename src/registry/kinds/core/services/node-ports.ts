// Node ports. Each is claimed by a key of its own, written in its Service's transaction.
import { internalError, StatusError } from '../../../../kube/errors.ts';
import type { Field } from '../../../../kube/field.ts';
import { withField } from '../../../../kube/json.ts';
import type { KubeObject, Service, ServiceSpec } from '../../../../kube/types.ts';
import type { Write } from '../../../../store/store.ts';
import type { RequestContext } from '../../../context.ts';
import { editEach } from '../../pods/edit.ts';
import { drawFree } from './draw.ts';
import { drawsNodePorts, nodePortsOf, takesHealthCheck, takesNodePorts } from './spec.ts';

const CLAIMS = '/registry/ranges/nodeports/';
const FIRST_PORT = 30_000;
const LAST_PORT = 32_767;
const RESERVED_PORTS = 86;
const TAKEN = 'provided port is already allocated';

/** The ports that one write takes. */
class Picker {
  readonly #context: RequestContext;
  readonly #picked: number[] = [];

  constructor(context: RequestContext) {
    this.#context = context;
  }

  #isFree(port: number): boolean {
    return (
      !this.#picked.includes(port) && this.#context.services.store.collection(CLAIMS).get(String(port)) === undefined
    );
  }

  /** Takes the port, or says why not. A dry run on the real server does not check the range. */
  take(port: number): string | undefined {
    if (!this.#context.dryRun && (port < FIRST_PORT || port > LAST_PORT)) {
      return `provided port is not in the valid range. The range of valid ports is ${FIRST_PORT}-${LAST_PORT}`;
    }
    if (!this.#isFree(port)) return TAKEN;
    this.#picked.push(port);
    return undefined;
  }

  draw(purpose = 'a nodePort'): number {
    const port = this.#context.dryRun ? this.#placeholder() : this.#random();
    if (port === undefined) throw internalError(`failed to allocate ${purpose}: range is full`);
    this.#picked.push(port);
    return port;
  }

  /** A dry run counts on from the last port that it took, or from just beyond the range. */
  #placeholder(): number {
    let port = (this.#picked.at(-1) ?? LAST_PORT + 1) + 1;
    while (!this.#isFree(port)) port++;
    return port;
  }

  #random(): number | undefined {
    const isFree = (offset: number): boolean => this.#isFree(FIRST_PORT + offset);
    const offset = drawFree(LAST_PORT - FIRST_PORT + 1, RESERVED_PORTS, isFree, this.#context.services.random);
    return offset === undefined ? undefined : FIRST_PORT + offset;
  }
}

/** Reports only the first refusal, as the real server stops there. */
function takeFor(index: number, port: number, picker: Picker, at: Field): number {
  const refusal = picker.take(port);
  if (refusal && at.errors.length === 0) at.child('ports').index(index).child('nodePort').invalid(port, refusal);
  return port;
}

/** In a new Service, ports of one number share a node port across protocols. */
function allocateFirst(spec: ServiceSpec, picker: Picker, at: Field): ServiceSpec {
  const shared = new Map<number, number>();
  const ports = spec.ports?.map((port, i, all) => {
    if (port.nodePort === undefined && !drawsNodePorts(spec)) return port;
    let nodePort = shared.get(port.port);
    if (nodePort === undefined) {
      const asked = all.find((other) => other.port === port.port && other.nodePort)?.nodePort;
      nodePort = asked === undefined ? picker.draw() : takeFor(i, asked, picker, at);
      shared.set(port.port, nodePort);
    } else if (port.nodePort !== undefined && port.nodePort !== nodePort)
      nodePort = takeFor(i, port.nodePort, picker, at);
    return withField(port, 'nodePort', nodePort);
  });
  return withField(spec, 'ports', ports);
}

function allocateChanged(spec: ServiceSpec, old: ServiceSpec, picker: Picker, at: Field): ServiceSpec {
  const held = new Set(nodePortsOf(old));
  const seen = new Set<string>();
  let index = -1;
  return editEach(spec, 'ports', (port) => {
    index++;
    if (port.nodePort === undefined && !drawsNodePorts(spec)) return port;
    if (port.nodePort !== undefined && !held.has(port.nodePort)) held.add(takeFor(index, port.nodePort, picker, at));
    const nodePort = port.nodePort ?? picker.draw();
    const use = `{${port.protocol} ${nodePort}}`;
    if (seen.has(use) && at.errors.length === 0) throw new StatusError(500, '', `duplicate nodePort: ${use}`);
    seen.add(use);
    return withField(port, 'nodePort', nodePort);
  });
}

/** Gives out the node ports that the Service lacks, and checks that those it asks for are free. `at` is the spec. */
export function allocateNodePorts(
  given: ServiceSpec,
  old: ServiceSpec | undefined,
  at: Field,
  context: RequestContext,
): ServiceSpec {
  if (!takesNodePorts(given)) return given;
  const picker = new Picker(context);
  const spec = old ? allocateChanged(given, old, picker, at) : allocateFirst(given, picker, at);
  if (at.errors.length > 0 || !takesHealthCheck(spec) || (old && takesHealthCheck(old))) return spec;
  const asked = spec.healthCheckNodePort;
  if (asked === undefined) return { ...spec, healthCheckNodePort: picker.draw('a HealthCheck NodePort 0') };
  const refusal = picker.take(asked);
  if (refusal) throw internalError(`failed to allocate requested HealthCheck NodePort ${asked}: ${refusal}`);
  return spec;
}

function portsHeldBy(service: Service | undefined): Set<number> {
  if (service === undefined || !takesNodePorts(service.spec)) return new Set();
  const { spec } = service;
  return new Set(nodePortsOf(spec).concat(spec.healthCheckNodePort ?? []));
}

export function nodePortClaims(service: Service | undefined, old: Service | undefined): Write<KubeObject>[] {
  const [wanted, held] = [portsHeldBy(service), portsHeldBy(old)];
  const writes: Write<KubeObject>[] = [];
  for (const port of held)
    if (!wanted.has(port)) writes.push({ collection: CLAIMS, key: String(port), value: undefined });
  for (const port of wanted) {
    if (held.has(port) || service === undefined) continue;
    const { name, namespace, uid, creationTimestamp } = service.metadata;
    const metadata = { name, namespace, uid, creationTimestamp, resourceVersion: '' };
    writes.push({
      collection: CLAIMS,
      key: String(port),
      value: { kind: 'RangeAllocation', apiVersion: 'v1', metadata },
      expect: 0,
    });
  }
  return writes;
}
