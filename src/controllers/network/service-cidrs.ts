// Marks ServiceCIDRs ready, and keeps one from being deleted while addresses depend on it.
import { findCondition } from '../../kube/conditions.ts';
import { cidrContains, type Ip, parseCidr, parseIp } from '../../kube/ip.ts';
import { seconds } from '../../kube/time.ts';
import { IPAddress, ServiceCIDR } from '../../kube/types.ts';
import { defineController, type ReconcileContext, revisitIn, settled } from '../controller.ts';
import { addFinalizer, removeFinalizer } from '../metadata.ts';

const NAME = 'service-cidr-controller';
const FINALIZER = 'networking.k8s.io/service-cidr-finalizer';
/** Time for every API server to stop giving out the range's addresses. */
const GRACE_PERIOD = seconds(10);

const READY = { status: 'True', reason: '', message: 'Kubernetes Service CIDR is ready' };
const IN_USE = {
  status: 'False',
  reason: 'Terminating',
  message: 'There are still IPAddresses referencing the ServiceCIDR, please remove them or create a new ServiceCIDR',
};

const covers = ({ spec }: ServiceCIDR, ip: Ip): boolean =>
  (spec.cidrs ?? []).map(parseCidr).some((cidr) => cidr !== undefined && cidrContains(cidr, ip));

function isNeeded({ informers }: ReconcileContext, range: ServiceCIDR): boolean {
  const staying = informers
    .of(ServiceCIDR)
    .list()
    .filter(({ metadata }) => !metadata.deletionTimestamp);
  return informers
    .of(IPAddress)
    .list()
    .some(({ metadata }) => {
      const ip = parseIp(metadata.name);
      return ip !== undefined && covers(range, ip) && !staying.some((other) => covers(other, ip));
    });
}

async function report({ client, clock }: ReconcileContext, range: ServiceCIDR, state: typeof READY): Promise<void> {
  if (findCondition(range.status.conditions, 'Ready')?.message === state.message) return;
  const conditions = [{ type: 'Ready', ...state, lastTransitionTime: clock.timestamp() }];
  const options = { subresource: 'status', fieldManager: NAME, force: true };
  await client.apply(ServiceCIDR, { metadata: { name: range.metadata.name }, status: { conditions } }, options);
}

export const serviceCidrController = defineController({
  name: NAME,
  for: ServiceCIDR,
  setUp({ watch, enqueue, informers }) {
    const wakeLeaving = (): void => {
      for (const { metadata } of informers.of(ServiceCIDR).list()) if (metadata.deletionTimestamp) enqueue(metadata);
    };
    watch(IPAddress, wakeLeaving);
    watch(ServiceCIDR, wakeLeaving);
  },
  async reconcile(range, context) {
    const { client, clock } = context;
    const { deletionTimestamp } = range.metadata;
    if (!deletionTimestamp) {
      await addFinalizer(client, ServiceCIDR, range, FINALIZER);
      return report(context, range, READY);
    }
    if (isNeeded(context, range)) return report(context, range, IN_USE);
    const pause = Date.parse(deletionTimestamp) + GRACE_PERIOD - clock.now();
    if (pause > 0) return revisitIn(pause);
    await removeFinalizer(client, ServiceCIDR, range, FINALIZER);
    return settled;
  },
});
