// What a namespace's labels ask of its pods.
import { Field, type FieldError } from '../../../kube/field.ts';
import type { Labels } from '../../../kube/selectors.ts';

const PREFIX = 'pod-security.kubernetes.io/';
/** From the most lenient. */
const LEVELS = ['privileged', 'baseline', 'restricted'] as const;

export interface Standard {
  readonly level: (typeof LEVELS)[number];
  /** `latest` or such as `v1.30`. */
  readonly version: string;
}

export interface NamespacePolicy {
  readonly enforce: Standard;
  readonly warn: Standard;
  readonly errors: readonly FieldError[];
}

export const isStricter = (a: Standard, b: Standard): boolean => LEVELS.indexOf(a.level) > LEVELS.indexOf(b.level);

export function policyOf(labels: Labels = {}): NamespacePolicy {
  const at = Field.root().child('metadata').child('labels');
  const read = (mode: string, ifMalformed: Standard['level']): Standard => {
    const [levelKey, versionKey] = [PREFIX + mode, `${PREFIX}${mode}-version`];
    const { [levelKey]: stated = 'privileged', [versionKey]: version = 'latest' } = labels;
    const level = LEVELS.find((each) => each === stated);
    if (!level) at.index(levelKey).invalid(stated, `must be one of ${LEVELS.join(', ')}`);
    const isVersion = /^(latest|v1\.(0|[1-9]\d*))$/.test(version);
    if (!isVersion) at.index(versionKey).invalid(version, 'must be "latest" or "v1.x"');
    return { level: level ?? ifMalformed, version: isVersion ? version : 'latest' };
  };
  const enforce = read('enforce', 'restricted');
  read('audit', 'privileged');
  const warn = read('warn', 'privileged');
  const { errors } = at;
  if (`${PREFIX}warn` in labels || !isStricter(enforce, warn)) return { enforce, warn, errors };
  const version = `${PREFIX}warn-version` in labels ? warn.version : enforce.version;
  return { enforce, warn: { level: enforce.level, version }, errors };
}
