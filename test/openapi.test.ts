import { expect, test } from 'vitest';
import { startKubetwin } from './support/cli.ts';

const DEFINITION = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { plural: widgets, kind: Widget }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: { type: integer, description: How many cogs it has. }
`;

const listOf = (...items: object[]): string => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

test('kubectl explains and validates built-in and custom kinds from the published schemas', async (context) => {
  const { kubectl, run } = await startKubetwin(context, ['--api-only']);
  const apply = (input: string): ReturnType<typeof run> => run('kubectl', ['apply', '-f', '-'], { input });
  expect(await apply(DEFINITION)).toMatchObject({ code: 0 });
  await expect.poll(() => kubectl('explain', 'widget.size')).toContain('How many cogs it has.');

  expect(await kubectl('explain', 'pod.spec.restartPolicy')).toMatch(/OnFailure\s+DESCRIPTION:\s+Restart policy/);

  // kubectl checks a List by itself, against version 2 in protobuf.
  const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } };
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'a' } };
  const { stderr } = await apply(listOf({ ...configMap, datum: {} }, { ...widget, weight: 1 }));
  expect(stderr).toContain('unknown field "datum" in io.k8s.api.core.v1.ConfigMap');
  expect(stderr).toContain('unknown field "weight" in com.example.v1.Widget');
  expect(await apply(listOf(configMap, { ...widget, size: 1 }))).toMatchObject({ code: 0, stderr: '' });
});
