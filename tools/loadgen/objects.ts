// The objects that the scenarios send. Changing one invalidates every recorded baseline.

export const ZONES = ['zone-a', 'zone-b', 'zone-c'];
export const PODS_PER_NODE = 40; // A node's 4 CPUs divided by a pod's 100m.
const ZONE_LABEL = 'topology.kubernetes.io/zone';

interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; labels?: object };
  spec?: object;
  status?: object;
}

function template(app: string, spec: object, version = '1.0.0'): { metadata: object; spec: object } {
  const probe = (path: string): object => ({ httpGet: { path, port: 'http' }, periodSeconds: 5 });
  return {
    metadata: {
      labels: { app, 'app.kubernetes.io/part-of': 'shop', 'app.kubernetes.io/version': version },
      annotations: { 'prometheus.io/scrape': 'true', 'prometheus.io/port': '9090' },
    },
    spec: {
      containers: [
        {
          name: 'web',
          image: `registry.example/shop/web:${version}`,
          args: ['--listen=:8080', '--log-format=json'],
          ports: [
            { name: 'http', containerPort: 8080 },
            { name: 'metrics', containerPort: 9090 },
          ],
          env: [
            { name: 'LOG_LEVEL', value: 'info' },
            { name: 'DATABASE_HOST', value: 'db.shop.svc' },
            { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
          ],
          resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
          readinessProbe: probe('/ready'),
          livenessProbe: probe('/live'),
          volumeMounts: [{ name: 'cache', mountPath: '/var/cache/web' }],
          securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false },
        },
      ],
      volumes: [{ name: 'cache', emptyDir: {} }],
      ...spec,
    },
  };
}

/** A pod that no scheduler picks up. */
export function pod(index: number): Manifest {
  const { metadata, spec } = template(`app-${index % 100}`, { schedulerName: 'nobody' });
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name: `pod-${index}`, ...metadata }, spec };
}

/** A Deployment whose pods spread evenly over the zones of one node pool. */
export function deployment(
  index: number,
  { pool, replicas, version }: { pool: string; replicas: number; version?: string },
): Manifest {
  const name = `app-${index}`;
  const selector = { matchLabels: { app: name } };
  const spread = { maxSkew: 1, topologyKey: ZONE_LABEL, whenUnsatisfiable: 'DoNotSchedule', labelSelector: selector };
  const placement = { nodeSelector: { pool }, topologySpreadConstraints: [spread] };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { replicas, selector, template: template(name, placement, version) },
  };
}

/** A Ready node without an address, so that nothing dials it. */
export function node(pool: string, index: number): Manifest {
  const name = `${pool}-${index}`;
  const capacity = { cpu: '4', memory: '16Gi', pods: '110' };
  const labels = { pool, 'kubernetes.io/hostname': name, [ZONE_LABEL]: ZONES[index % ZONES.length] };
  const conditions = [{ type: 'Ready', status: 'True', reason: 'KubeletReady' }];
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels },
    status: { capacity, allocatable: capacity, conditions },
  };
}
