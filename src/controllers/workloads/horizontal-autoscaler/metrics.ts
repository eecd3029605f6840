// Reads an autoscaler's metrics, and gives what each of them asks for.
import { messageOf } from '../../../kube/errors.ts';
import { formatSelector, type Selector } from '../../../kube/selectors.ts';
import {
  type HorizontalPodAutoscaler,
  type MetricSpec,
  type MetricStatus,
  Pod,
  PodMetrics,
} from '../../../kube/types.ts';
import type { ReconcileContext } from '../../controller.ts';
import { MetricError, propose, type ResourceMetric, type Sample } from './proposal.ts';

export interface Reading {
  readonly replicas: number;
  /** How conditions and Events name the metric. */
  readonly title: string;
  readonly status: MetricStatus;
}

export interface FailedReading {
  readonly reason: string;
  readonly message: string;
  /** What precedes the message when this is the first of an autoscaler's failures. */
  readonly context: string;
}

export async function readMetrics(
  { client, informers, clock }: ReconcileContext,
  { metadata: { namespace }, spec }: HorizontalPodAutoscaler,
  selector: Selector,
  replicas: number,
): Promise<(Reading | FailedReading)[]> {
  let problem = 'no metrics returned from resource metrics API';
  const metrics = await client.list(PodMetrics, { namespace, labelSelector: formatSelector(selector) }).then(
    ({ items }) => items,
    (error: unknown) => {
      problem = `unable to fetch metrics from resource metrics API: ${describe(error)}`;
      return [];
    },
  );
  const sample = {
    replicas,
    metrics,
    pods: informers.of(Pod).select(namespace, selector),
    behavior: spec.behavior,
    now: clock.now(),
  };
  return (spec.metrics ?? []).map((metric) => {
    const resource = metric.resource ?? metric.containerResource;
    return resource ? readResource(metric.type, resource, sample, problem) : unsupported(metric);
  });
}

/** client-go names the request when a whole API is missing. */
function describe(error: unknown): string {
  return messageOf(error).replace(/could not find the requested resource$/, '$& (get pods.metrics.k8s.io)');
}

function readResource(type: string, metric: ResourceMetric, sample: Sample, problem: string): Reading | FailedReading {
  const { name, container, target } = metric;
  const isShare = target.averageValue === undefined;
  try {
    if (sample.metrics.length === 0) throw new MetricError(`unable to get metrics for resource ${name}: ${problem}`);
    const { replicas, current } = propose(metric, sample);
    return {
      replicas,
      title: `${name} ${container ? 'container ' : ''}resource${isShare ? ' utilization (percentage of request)' : ''}`,
      status: container
        ? { type, containerResource: { name, current, container } }
        : { type, resource: { name, current } },
    };
  } catch (error) {
    if (!(error instanceof MetricError)) throw error;
    return {
      reason: `FailedGet${type}Metric`,
      message: `failed to get ${name} ${isShare ? 'utilization' : 'usage'}: ${error.message}`,
      context: container
        ? `failed to get ${container} container metric value`
        : `failed to get ${name} resource metric value`,
    };
  }
}

function unsupported({ type, pods, object, external }: MetricSpec): FailedReading {
  const name = (pods ?? object ?? external)?.metric.name ?? '';
  return {
    reason: `FailedGet${type}Metric`,
    message: `unable to get metric ${name}: only Resource and ContainerResource metrics are supported`,
    context: `failed to get ${type.toLowerCase()} metric value`,
  };
}
