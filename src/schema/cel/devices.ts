// The CEL of device selectors. It brings in all of CEL, so it is loaded on first use.
import { BoundedMap } from '../../kube/bounded-map.ts';
import type { Device, DeviceAttribute } from '../../kube/types.ts';
import {
  type CelType,
  DYN,
  mapOf,
  objectType,
  type Program,
  QUANTITY,
  quantityValue,
  semverValue,
  STRING,
  tryCompile,
} from './index.ts';
import { BuiltMap, typeNameOf, type Value } from './values.ts';

const REMEMBERED_EXPRESSIONS = 256;

const sized = (type: CelType, maxSize: number): CelType => ({ ...type, maxSize });
const byDomain = (value: CelType): CelType =>
  sized(mapOf(sized(STRING, 63), sized(mapOf(sized(STRING, 32), value), 32)), 32);

const DEVICE = objectType('kubernetes.DRADevice', {
  driver: sized(STRING, 63),
  attributes: byDomain(sized(DYN, 64)),
  capacity: byDomain(QUANTITY),
});

/** The program, or why it does not compile. */
export const compileDeviceSelector = (expression: string): Program | string =>
  tryCompile(expression, { variables: { device: DEVICE }, bind: true });

/** A domain that the device does not mention is there, and empty. */
class Domains extends BuiltMap {
  override get(domain: Value): Value {
    return super.get(domain) ?? new BuiltMap();
  }
}

/** A name without a domain is in the driver's. */
function domainsOf<T>(driver: string, named: Readonly<Record<string, T>> = {}, valueOf: (item: T) => Value): Domains {
  const domains = new Map<string, BuiltMap>();
  for (const [name, item] of Object.entries(named)) {
    const slash = name.indexOf('/');
    const domain = slash < 0 ? driver : name.slice(0, slash);
    const values = domains.get(domain) ?? new BuiltMap();
    values.set(name.slice(slash + 1), valueOf(item));
    domains.set(domain, values);
  }
  return new Domains(domains);
}

function attributeValue({ int, bool, string, version }: DeviceAttribute): Value {
  if (version !== undefined) return semverValue(version);
  return int === undefined ? (bool ?? string ?? null) : BigInt(int);
}

/** Evaluates each expression once for each device. */
export class DeviceMatcher {
  readonly #known = new BoundedMap<string, { program: Program | string; answers: WeakMap<Device, boolean> }>(
    REMEMBERED_EXPRESSIONS,
  );

  /** Throws if the expression fails. */
  matches(driver: string, device: Device, expression: string): boolean {
    const { program, answers } =
      this.#known.get(expression) ??
      this.#known.set(expression, { program: compileDeviceSelector(expression), answers: new WeakMap() });
    if (typeof program === 'string') throw new Error(program);
    const known = answers.get(device);
    if (known !== undefined) return known;
    const attributes = domainsOf(driver, device.attributes, attributeValue);
    const capacity = domainsOf(driver, device.capacity, ({ value }) => quantityValue(value));
    const { value, error } = program.evaluate({ device: { driver, attributes, capacity } });
    if (error !== undefined) throw new Error(error);
    if (typeof value !== 'boolean')
      throw new Error(`CEL result of type ${typeNameOf(value)} could not be converted to bool`);
    answers.set(device, value);
    return value;
  }
}
