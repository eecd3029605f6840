import fc from 'fast-check';
import { expect, test } from 'vitest';
import { aDeployment, aJob, aPod, aTrace, countingCluster, podSpec, traced } from '../../../test/support/traces.ts';
import { EVERY, type Place, placesOf, writeAt } from '../places.ts';
import { openRemoteReplay } from '../remote/replay.ts';
import { Player } from './player.ts';

const needs = {
  serviceAccountName: 'robot',
  nodeSelector: { 'kubernetes.io/os': 'linux' },
  tolerations: [{ key: 'a', operator: 'Exists' }],
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'b', operator: 'DoesNotExist' }] }],
      },
    },
  },
  volumes: [{ name: 'a', configMap: { name: 'c', items: [{ key: 'k', path: 'p' }] } }],
};
const SOUND = [
  aDeployment('web', 0, needs),
  aJob('job'),
  aPod('pod', needs, { labels: { a: 'b' }, ownerReferences: [{ apiVersion: 'v1', kind: 'Thing', name: 'x' }] }),
  traced('example.test/v1', 'Thing', 'thing', {
    spec: { replicas: 1, template: { metadata: { labels: {} }, spec: podSpec() } },
  }),
];
const IDENTITY = /^(apiVersion|kind|metadata(,name|,namespace)?)$/;

function placesIn(object: object): Place[] {
  const places = Array.from({ length: 11 }, (_, depth) =>
    placesOf(
      object,
      Array.from({ length: depth + 1 }, () => EVERY),
    ),
  );
  return places.flat().filter((place) => !IDENTITY.test(place.join()));
}

const damaged = fc
  .sample(
    fc
      .constantFrom(...SOUND)
      .chain((object) =>
        fc.tuple(
          fc.constant(object),
          fc.constantFrom(...placesIn(object)),
          fc.constantFrom<unknown>(null, 'a/b c', -1, true, [], [null], {}),
        ),
      ),
    { seed: 4, numRuns: 150 },
  )
  .map(([object, place, value], i) => writeAt(writeAt(object, place, value), ['metadata', 'name'], `damaged-${i}`));
const paths = { 'example.test/v1.Thing': ['/spec/template'] };

test.for(['own', 'shared'])(
  'damaged objects are played or refused, and never end the replay (%s cluster)',
  async (venue) => {
    const { context, advance, running } = await countingCluster({ nodes: 10, nodeCpu: 64 });
    // The check for a matching node looks at objects until one fits, so the ones that it cannot make sense of go first.
    const unplaceable = ['tolerations', 'nodeSelector', 'affinity'].map((field) =>
      aPod(field.toLowerCase(), { nodeSelector: { none: 'such' }, [field]: [null] }),
    );
    const trace = aTrace(
      [
        [0, [...unplaceable, ...damaged]],
        [1, [aPod('last')]],
      ],
      [],
      paths,
    );
    const player =
      venue === 'own' ? new Player(trace, context) : (await openRemoteReplay(trace, context, { name: 'test' })).player;
    await Promise.all([player.play(), advance(1)]);
    expect(running().map(({ metadata }) => metadata.name)).toContain('last');
    expect(player.notes().refused.length).toBeGreaterThan(50);
    expect(
      player
        .notes()
        .refused.filter(({ reason }) => /Internal error|Cannot read|is not (a function|iterable)/.test(reason)),
    ).toEqual([]);
  },
);
