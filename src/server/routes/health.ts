import type { Route } from '../request.ts';
import { respondPageNotFound } from '../resources.ts';
import { headersFor, TEXT } from '../respond.ts';

const CHECKS: readonly string[] = ['ping', 'log', 'etcd'];

/** The server listens only once it is ready, so whenever it answers, it is healthy. */
export const healthRoute: Route = {
  matches: ({ path }) => /^\/(healthz|livez|readyz)(\/|$)/.test(path),
  serve(request) {
    const [, probe, check] = request.path.split('/');
    if (check !== undefined && !CHECKS.includes(check)) return respondPageNotFound(request);
    const verbose = check === undefined && request.query.has('verbose');
    const report = `${CHECKS.map((name) => `[+]${name} ok\n`).join('')}${probe} check passed\n`;
    request.exchange.respond(200, headersFor(TEXT), verbose ? report : 'ok');
  },
};
