// The two protocols: that of interLink's API server, and that of the plugins behind it.
import { allContainers } from '../../../kube/pods.ts';
import type { Container, Pod } from '../../../kube/types.ts';
import { type Submission, sourcesOf } from './offloaded-pod.ts';

export interface Call {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly path: string;
  readonly body?: unknown;
}

export interface Dialect {
  readonly ping: Call;
  create(submission: Submission): Call;
  status(pod: Pod): Call;
  delete(pod: Pod): Call;
}

const orNull = <T>(list: readonly T[]): readonly T[] | null => (list.length > 0 ? list : null);

export const API_SERVER: Dialect = {
  ping: { method: 'POST', path: '/pinglink' },
  create: ({ pod, configMaps, secrets, projections, jobScriptUrl }) => ({
    method: 'POST',
    path: '/create',
    body: {
      pod,
      configmaps: orNull(configMaps),
      secrets: orNull(secrets),
      projectedvolumesmaps: orNull(projections),
      jobscriptURL: jobScriptUrl,
    },
  }),
  status: (pod) => ({ method: 'GET', path: '/status', body: [pod] }),
  delete: (pod) => ({ method: 'DELETE', path: '/delete', body: pod }),
};

/** The plugins' schema requires a command. */
function forPlugin(pod: Pod): Pod {
  const complete = (container: Container): Container => ({ ...container, command: container.command ?? [] });
  const { containers, initContainers } = pod.spec;
  const spec = {
    ...pod.spec,
    containers: (containers ?? []).map(complete),
    initContainers: initContainers?.map(complete),
  };
  return { ...pod, spec };
}

function belongingsOf(container: Container, { pod, configMaps, secrets, projections }: Submission): object {
  const { namespace, uid } = pod.metadata;
  const mounts = (name = ''): boolean => container.volumeMounts?.some((mount) => mount.name === name) === true;
  const volumes = pod.spec.volumes?.filter(({ name }) => mounts(name)) ?? [];
  const used = sourcesOf(volumes, [container]);
  return {
    name: container.name,
    configMaps: orNull(configMaps.filter(({ metadata }) => used.configMaps.has(metadata?.name ?? ''))),
    secrets: orNull(secrets.filter(({ metadata }) => used.secrets.has(metadata?.name ?? ''))),
    projectedvolumemaps: orNull(projections.filter(({ metadata }) => mounts(metadata?.name))),
    emptyDirs: orNull(
      volumes.flatMap(({ name, emptyDir }) => (emptyDir ? `${namespace}-${uid}/emptyDirs/${name}` : [])),
    ),
  };
}

export const PLUGIN: Dialect = {
  ping: { method: 'GET', path: '/status', body: [] },
  create: (submission) => ({
    method: 'POST',
    path: '/create',
    body: {
      pod: forPlugin(submission.pod),
      container: allContainers(submission.pod.spec).map((each) => belongingsOf(each, submission)),
    },
  }),
  // Plugins that are built on the SDK answer only for the first pod of a call.
  status: (pod) => ({ method: 'GET', path: '/status', body: [forPlugin(pod)] }),
  delete: (pod) => ({ method: 'POST', path: '/delete', body: forPlugin(pod) }),
};
