// Compiles the expressions of admission policies and of webhooks' match conditions. Load it lazily, as CEL itself.
import {
  BOOL,
  type CelType,
  DYN,
  formatType,
  INT,
  listOf,
  mapOf,
  objectType,
  type Program,
  STRING,
  TIMESTAMP,
  tryCompile,
} from '../cel/index.ts';
import { AUTHORIZER, authorization, RESOURCE_CHECK } from './authorizer.ts';

const texts = (...names: string[]): Record<string, CelType> => Object.fromEntries(names.map((name) => [name, STRING]));

const KIND = objectType('kubernetes.GroupVersionKind', texts('group', 'version', 'kind'));
const RESOURCE = objectType('kubernetes.GroupVersionResource', texts('group', 'version', 'resource'));
const REQUEST = objectType('kubernetes.AdmissionRequest', {
  ...texts('subResource', 'requestSubResource', 'name', 'namespace', 'operation'),
  kind: KIND,
  resource: RESOURCE,
  requestKind: KIND,
  requestResource: RESOURCE,
  userInfo: objectType('kubernetes.UserInfo', {
    ...texts('username', 'uid'),
    groups: listOf(STRING),
    extra: mapOf(STRING, listOf(STRING)),
  }),
  dryRun: BOOL,
  options: DYN,
});
const NAMESPACE = objectType('kubernetes.Namespace', {
  metadata: objectType('kubernetes.NamespaceMetadata', {
    ...texts('name', 'generateName', 'namespace', 'UID', 'resourceVersion'),
    labels: mapOf(STRING, STRING),
    annotations: mapOf(STRING, STRING),
    creationTimestamp: TIMESTAMP,
    deletionTimestamp: TIMESTAMP,
    deletionGracePeriodSeconds: INT,
    generation: INT,
    finalizers: listOf(STRING),
  }),
  spec: objectType('kubernetes.NamespaceSpec', { finalizers: listOf(STRING) }),
  status: objectType('kubernetes.NamespaceStatus', {
    phase: STRING,
    conditions: listOf(
      objectType('kubernetes.NamespaceCondition', {
        ...texts('status', 'type', 'message', 'reason'),
        lastTransitionTime: TIMESTAMP,
      }),
    ),
  }),
});

/** The types that an expression may have, by what it is for. */
const RESULTS = {
  condition: ['bool'],
  message: ['string'],
  annotation: ['string', 'null_type'],
  variable: undefined,
} as const;

export type Purpose = keyof typeof RESULTS;

/** A program, or why there is none. */
export type Compiled = Program | string;

export interface Scope {
  /** `dyn` unless stated. */
  readonly object?: CelType;
  /** Absent where there are none. */
  readonly params?: CelType;
  /** Only a policy has them. */
  readonly hasVariables?: boolean;
}

export class Compiler {
  readonly #scope: Scope;
  readonly #variables = new Map<string, CelType>();

  constructor(scope: Scope = {}) {
    this.#scope = scope;
  }

  /** Reports only what CEL itself finds. */
  check(source: string, purpose: Purpose): Compiled {
    const { object = DYN, params, hasVariables } = this.#scope;
    const variables = {
      object,
      oldObject: object,
      request: REQUEST,
      namespaceObject: NAMESPACE,
      ...(params && { params }),
      ...(hasVariables && { variables: objectType('kubernetes.variables', Object.fromEntries(this.#variables)) }),
      ...(purpose !== 'message' && { authorizer: AUTHORIZER, 'authorizer.requestResource': RESOURCE_CHECK }),
    };
    return tryCompile(source, { variables, library: authorization });
  }

  compile(source: string, purpose: Purpose): Compiled {
    const program = this.check(source, purpose);
    if (typeof program === 'string') return `compilation failed: ${program}`;
    const wanted: readonly string[] | undefined = RESULTS[purpose];
    if (!wanted || wanted.includes(program.type.name)) return program;
    const expected = wanted.length === 1 ? wanted.join('') : `one of [${wanted.join(' ')}]`;
    return `must evaluate to ${expected} but got ${formatType(program.type)}`;
  }

  /** Compiles a variable, which later expressions may then use. */
  declare(name: string, source: string): Compiled {
    const program = this.compile(source, 'variable');
    this.#variables.set(name, typeof program === 'string' || program.type.fields ? DYN : program.type);
    return program;
  }
}

export const policyCompiler = (hasParams: boolean, hasVariables: boolean): Compiler =>
  new Compiler({ params: hasParams ? DYN : undefined, hasVariables });
