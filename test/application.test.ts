import { spawn } from 'node:child_process';
import { expect, test } from 'vitest';
import { startKubetwin } from './support/cli.ts';
import { needCorpus, needProgram } from './support/programs.ts';

test('kubectl deploys, inspects, changes and deletes a real application', async (context) => {
  const manifests = needCorpus(context, 'manifests/microservices-demo');
  const { kubectl, env } = await startKubetwin(context);
  await kubectl('apply', '-f', manifests);
  await kubectl('wait', '--for=condition=Available', 'deployments', '--all');

  const all = await kubectl('get', 'all', '-o', 'wide');
  expect(all).toMatch(/^pod\/frontend-\S+ +1\/1 +Running +0 +\S+ +10\.244\.\S+ +sim-node-\d /m);
  expect(all).toMatch(/^service\/frontend-external +LoadBalancer +10\.96\.\S+ +\d+\.\d+\.\d+\.\d+ +80:3\d{4}\/TCP/m);
  expect(all).toMatch(/^deployment\.apps\/frontend +1\/1 +1 +1 +\S+ +server +frontend +app=frontend$/m);
  expect(await kubectl('describe', 'pods', '-l', 'app=frontend')).toMatch(/Normal +Scheduled[^]+Normal +Started/);
  expect(await kubectl('describe', 'service', 'frontend')).toMatch(/Endpoints: +10\.244\.\S+:8080/);

  const watch = spawn(needProgram(context, 'kubectl'), ['get', 'deployment', 'frontend', '-w'], {
    env: { ...process.env, ...env },
  });
  context.onTestFinished(() => void watch.kill());
  let watched = '';
  watch.stdout.on('data', (text) => (watched += text));
  await expect.poll(() => watched).toContain('1/1');
  await kubectl('scale', 'deployment/frontend', '--replicas=5');
  await expect.poll(() => watched).toContain('5/5');

  const images = async () => {
    expect(await kubectl('rollout', 'status', 'deployment/frontend')).toContain('successfully rolled out');
    return kubectl('get', 'pods', '-l', 'app=frontend', '-o', 'jsonpath={..status.containerStatuses[*].image}');
  };
  await kubectl('set', 'image', 'deployment/frontend', 'server=frontend:v2');
  await expect.poll(images).toBe(Array(5).fill('frontend:v2').join(' '));
  expect(await kubectl('rollout', 'history', 'deployment/frontend')).toMatch(/^1 +<none>\n2 +<none>$/m);
  await kubectl('rollout', 'undo', 'deployment/frontend');
  await expect.poll(images).toBe(Array(5).fill('frontend').join(' '));

  await kubectl('delete', '-f', manifests);
  await expect.poll(() => kubectl('get', 'all', '-o', 'name')).toBe('service/kubernetes\n');
});
