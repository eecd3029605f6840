// OpenTelemetry spans around a provider's calls.
import { messageOf } from '../kube/errors.ts';
import { valueAt } from '../kube/json.ts';
import type { Provider } from './provider.ts';

interface Span {
  setStatus(status: { code: number; message?: string }): unknown;
  end(): void;
}

/** The part of `@opentelemetry/api`'s `Tracer` that is used. */
export interface Tracer {
  startActiveSpan<T>(name: string, options: { attributes: Record<string, string> }, run: (span: Span) => T): T;
}

const STATUS_ERROR = 2;

/** `logs` is left out: it returns at once, and its span would say nothing. */
const TRACED: ReadonlySet<string | symbol> = new Set([
  'recover',
  'preparePod',
  'pullImage',
  'startContainer',
  'resumeContainer',
  'removePod',
  'createPod',
  'updatePod',
  'deletePod',
  'exec',
  'attach',
  'connect',
]);

/** Every call's first argument is a pod, or leads to one. */
function attributesOf([subject, second]: readonly unknown[]): Record<string, string> {
  const pod = valueAt(subject, ['managed', 'pod']) ?? valueAt(subject, ['pod']) ?? subject;
  const found = Object.entries({
    'k8s.namespace.name': valueAt(pod, ['metadata', 'namespace']),
    'k8s.pod.name': valueAt(pod, ['metadata', 'name']),
    'k8s.pod.uid': valueAt(pod, ['metadata', 'uid']),
    'k8s.node.name': valueAt(pod, ['spec', 'nodeName']),
    'k8s.container.name': valueAt(subject, ['container', 'name']) ?? valueAt(second, ['name']),
  });
  return Object.fromEntries(found.filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
}

export function traced(provider: Provider, tracer: Tracer): Provider {
  const spanned =
    (name: string, call: (...args: unknown[]) => unknown) =>
    (...args: unknown[]): Promise<unknown> =>
      tracer.startActiveSpan(name, { attributes: attributesOf(args) }, async (span) => {
        try {
          return await call(...args);
        } catch (error) {
          span.setStatus({ code: STATUS_ERROR, message: messageOf(error) });
          throw error;
        } finally {
          span.end();
        }
      });
  // A proxy keeps what the provider lacks absent, and lets a class keep its private fields.
  return new Proxy(provider, {
    get(target, key) {
      const member: unknown = Reflect.get(target, key);
      if (typeof member !== 'function') return member;
      return TRACED.has(key) ? spanned(`provider.${String(key)}`, member.bind(target)) : member.bind(target);
    },
  });
}

/** A tracer that sends to an OTLP/HTTP collector, for those who have no OpenTelemetry set-up of their own. */
export async function otlpTracer(url: string): Promise<{ tracer: Tracer; close(): Promise<void> }> {
  const [{ BasicTracerProvider, BatchSpanProcessor }, { OTLPTraceExporter }] = await Promise.all([
    import('@opentelemetry/sdk-trace-base'),
    import('@opentelemetry/exporter-trace-otlp-http'),
  ]);
  const tracing = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))] });
  return { tracer: tracing.getTracer('kubetwin/node'), close: () => tracing.shutdown() };
}
