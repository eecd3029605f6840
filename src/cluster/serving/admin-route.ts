// /kubetwin/v1/…: the clock, faults and the request log, for suites in other languages.
import type { Api } from '../../api/api.ts';
import { smallestRoles } from '../../api/smallest-roles.ts';
import { badRequest, messageOf, noSuchResource, StatusError, tooLarge, UsageError } from '../../kube/errors.ts';
import { isObject } from '../../kube/json.ts';
import type { ServerRequest, Route } from '../../server/request.ts';
import { respondJson } from '../../server/respond.ts';
import type { FaultInjector, Injection } from '../library/faults.ts';
import { advanceClock } from '../time.ts';

const ADMIN_PREFIX = '/kubetwin/v1/';
const LARGEST_BODY = 64 * 1024;
const ANYONE = { username: 'system:kubetwin:anyone', groups: ['system:authenticated'] };

async function bodyOf({ exchange }: ServerRequest): Promise<Readonly<Record<string, unknown>>> {
  const text = (await exchange.readBody(LARGEST_BODY))?.toString();
  if (text === undefined) throw tooLarge(`limit is ${LARGEST_BODY}`);
  try {
    const body: unknown = JSON.parse(text);
    if (isObject(body)) return body;
  } catch (error) {
    throw badRequest(`the body is not JSON: ${messageOf(error)}`);
  }
  throw badRequest('the body must be a JSON object');
}

const shown = ({ id, fault, hits }: Injection): object => ({ id, fault, hits });

/** The roles that cover what a user has done, beyond what everyone may do. */
function rolesFor({ requests, services: { authorizer } }: Api, user: string): object[] {
  const needs = requests.needsOf(user).filter(({ verb, path, ...target }) => {
    if (path?.startsWith(ADMIN_PREFIX)) return false;
    return !authorizer.decide(path ? { user: ANYONE, verb, path } : { ...target, user: ANYONE, verb }).allowed;
  });
  return smallestRoles(user, needs);
}

export function adminRoute(api: Api, injector: FaultInjector): Route {
  const { clock } = api.services;
  const time = (): object => ({ now: new Date(clock.now()).toISOString(), virtual: clock.virtual });

  async function answer(request: ServerRequest): Promise<object> {
    const { exchange, path, query } = request;
    const [subject, id] = path.slice(ADMIN_PREFIX.length).split('/');
    switch (`${exchange.method} ${subject}`) {
      case 'GET clock':
        return time();
      case 'POST clock':
        await advanceClock(clock, (await bodyOf(request)).advance);
        return time();
      case 'GET faults':
        return { items: injector.list().map(shown) };
      case 'POST faults':
        return shown(await injector.inject(await bodyOf(request)));
      case 'DELETE faults': {
        const chosen = injector.list().filter((each) => id === undefined || String(each.id) === id);
        if (id !== undefined && chosen.length === 0) throw new StatusError(404, 'NotFound', `there is no fault ${id}`);
        for (const each of chosen) await each.remove();
        return { items: chosen.map(shown) };
      }
      case 'GET requests':
        return { items: api.requests.records(Object.fromEntries(query)) };
      case 'GET roles':
        return { items: rolesFor(api, query.get('user') ?? '') };
      default:
        throw noSuchResource();
    }
  }

  return {
    matches: ({ path }) => path.startsWith(ADMIN_PREFIX),
    async serve(request) {
      // Monitoring roles often may `get` every path, which must not be enough.
      api.authorise({ user: request.user, verb: '*', path: request.path });
      try {
        respondJson(request, 200, await answer(request));
      } catch (error) {
        throw error instanceof UsageError ? badRequest(error.message) : error;
      }
    },
  };
}
