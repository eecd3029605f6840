// The `authorizer` variable, with which an expression asks what a user may do.
import type { ResourceTarget } from '../../kube/request.ts';
import { fail, type Library, namedType, Opaque } from '../cel/index.ts';

const PACKAGE = 'kubernetes.authorization';
export const AUTHORIZER = namedType(`${PACKAGE}.Authorizer`);
export const RESOURCE_CHECK = namedType(`${PACKAGE}.ResourceCheck`);
const [GROUP_CHECK, PATH_CHECK, DECISION] = [`${PACKAGE}.GroupCheck`, `${PACKAGE}.PathCheck`, `${PACKAGE}.Decision`];
/** So high that one expression can afford two. */
const CHECK_COST = 350_000;

interface Decision {
  readonly allowed: boolean;
  readonly reason: string;
}

/** The rights of one user. */
export interface Rights {
  decide(verb: string, subject: ResourceTarget | { readonly path: string }): Decision;
  ofServiceAccount(namespace: string, name: string): Rights;
}

type Question<Subject> = Opaque<{ readonly rights: Rights; readonly subject: Subject }>;
type ResourceCheck = Question<ResourceTarget>;

export const authorizerValue = (rights: Rights): Opaque<Rights> => new Opaque(AUTHORIZER.name, rights);
export const resourceCheckValue = (rights: Rights, subject: ResourceTarget): ResourceCheck =>
  new Opaque(RESOURCE_CHECK.name, { rights, subject });

const filled = (what: string, text: string): string => (text.trim() === '' ? fail(`${what} must not be empty`) : text);

const narrowing =
  (part: keyof ResourceTarget) =>
  ({ value: { rights, subject } }: ResourceCheck, text: string): ResourceCheck =>
    resourceCheckValue(rights, { ...subject, [part]: text });

const check = {
  cost: () => CHECK_COST,
  run: ({ value: { rights, subject } }: Question<Parameters<Rights['decide']>[1]>, verb: string) =>
    new Opaque(DECISION, rights.decide(verb, subject)),
};

const ofAuthorizer = (method: string, result: string): string => `${AUTHORIZER.name}#${method}: ${result}`;
const ofResource = (method: string): string => `${RESOURCE_CHECK.name}#${method}(string): ${RESOURCE_CHECK.name}`;

export const authorization: Library = {
  [ofAuthorizer('serviceAccount(string, string)', AUTHORIZER.name)]: (
    { value }: Opaque<Rights>,
    namespace: string,
    name: string,
  ) => authorizerValue(value.ofServiceAccount(namespace, name)),
  [ofAuthorizer('path(string)', PATH_CHECK)]: ({ value }: Opaque<Rights>, path: string) =>
    new Opaque(PATH_CHECK, { rights: value, subject: { path: filled('path', path) } }),
  [ofAuthorizer('group(string)', GROUP_CHECK)]: ({ value }: Opaque<Rights>, group: string) =>
    new Opaque(GROUP_CHECK, { rights: value, subject: group }),
  [`${GROUP_CHECK}#resource(string): ${RESOURCE_CHECK.name}`]: (
    { value: { rights, subject } }: Question<string>,
    plural: string,
  ) =>
    resourceCheckValue(rights, {
      group: subject,
      version: '*',
      plural: filled('resource', plural),
      subresource: '',
      namespace: '',
      name: '',
    }),
  [ofResource('subresource')]: narrowing('subresource'),
  [ofResource('namespace')]: narrowing('namespace'),
  [ofResource('name')]: narrowing('name'),
  // RBAC takes no account of selectors.
  [ofResource('fieldSelector')]: (question: ResourceCheck) => question,
  [ofResource('labelSelector')]: (question: ResourceCheck) => question,
  [`${RESOURCE_CHECK.name}#check(string): ${DECISION}`]: check,
  [`${PATH_CHECK}#check(string): ${DECISION}`]: check,
  [`${DECISION}#allowed(): bool`]: ({ value }: Opaque<Decision>) => value.allowed,
  [`${DECISION}#reason(): string`]: ({ value }: Opaque<Decision>) => value.reason,
  [`${DECISION}#errored(): bool`]: () => false,
  [`${DECISION}#error(): string`]: () => '',
};
