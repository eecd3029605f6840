export default ({
  job, cronJob, get, del, given, merge, until, settle, setup, each, setPod, runPods, events, names,
}) => {
  const waiting = 'pods?fieldSelector=status.phase=Pending';
  const pending = (count) => settle(waiting, { 'items.length': count });
  const index = (value) => `${waiting}&labelSelector=batch.kubernetes.io/job-completion-index=${value}`;
  const succeed = (pods = waiting, limit) => each(pods, setPod('{{item}}', 'Succeeded', false), limit);
  const fail = (exitCode, pods = waiting, limit) => each(pods, setPod('{{item}}', 'Failed', false, {
    containerStatuses: [{ name: 'app', image: 'example.test/app:1', state: { terminated: { exitCode } } }],
  }), limit);
  const status = (condition) => until('jobs/work', condition, { pick: ['status'] });
  const failed = status({ 'status.conditions.*.type': ['FailureTarget', 'Failed'] });
  const indexed = (completions, spec) => [given(job('work', { completionMode: 'Indexed', completions, parallelism: completions, ...spec })), pending(completions)];
  const onExit = (action, code) => ({ action, onExitCodes: { operator: 'In', values: [code] } });
  const overdue = setup(merge('cronjobs/tick/status', { status: { lastScheduleTime: '2019-06-01T00:00:00Z' } }));
  return {
    deadline: [given(job('work', { activeDeadlineSeconds: 2 })), failed, events('Job', ['SuccessfulCreate', 'SuccessfulDelete', 'DeadlineExceeded'])],
    'failure-policy': [
      given(job('work', { podFailurePolicy: { rules: [onExit('Ignore', 3), onExit('FailJob', 42)] } })),
      pending(1), fail(3), pending(1), status({ 'status.active': 1 }), fail(42), failed,
    ],
    'back-off-per-index': [
      indexed(2, { backoffLimitPerIndex: 1 }), status({ 'status.active': 2 }),
      fail(1, index(1)), until(index(1), { 'items.length': 1 }, { pick: ['metadata.annotations'] }),
      fail(1, index(1)), status({ 'status.failedIndexes': '1', 'status.failed': 2 }),
      succeed(), failed,
    ],
    'too-many-failed-indexes': [indexed(3, { backoffLimitPerIndex: 0, maxFailedIndexes: 0 }), fail(1, index(0)), failed],
    'success-policy': [
      indexed(3, { successPolicy: { rules: [{ succeededIndexes: '0' }] } }), succeed(index(0)),
      status({ 'status.completionTime': '*' }), get('pods', names),
    ],
    'work-queue': [
      given(job('work', { parallelism: 2 })), pending(2), succeed(waiting, 1), status({ 'status.succeeded': 1 }),
      succeed(), status({ 'status.completionTime': '*' }),
    ],
    'suspended-while-running': [
      given(job('work')), pending(1), runPods(), status({ 'status.ready': 1 }),
      setup(merge('jobs/work', { spec: { suspend: true } })), status({ 'status.conditions': '*' }),
      events('Job', ['SuccessfulCreate', 'SuccessfulDelete', 'Suspended']),
    ],
    'replacement-waits-for-failure': [
      given(job('work', { podReplacementPolicy: 'Failed', template: { spec: { nodeName: 'nowhere' } } })), pending(1),
      each('pods', setup(del('pods/{{item}}'))), status({ 'status.terminating': 1 }),
    ],
    'managed-elsewhere': [given(job('work', { managedBy: 'example.test/queue' })), status({ 'metadata.generation': 1 }), get('pods', names)],
    'cron-job-catches-up': [
      // Its name and time depend on the day of the recording, so they are left out.
      given(cronJob('tick', { schedule: '0 0 1 1 *', jobTemplate: { metadata: { labels: { app: 'tick' } } } })), overdue,
      until('jobs', { 'items.length': 1 }, { pick: ['metadata.labels', 'metadata.ownerReferences'] }),
      until('cronjobs/tick', { 'status.active.length': 1 }, { pick: ['status.active.0.kind', 'status.active.0.apiVersion', 'status.active.0.resourceVersion'] }),
      pending(1), succeed(),
      until('cronjobs/tick', { 'status.lastSuccessfulTime': '*' }, { pick: ['status'] }),
      until('events?fieldSelector=involvedObject.kind=CronJob,reason=SawCompletedJob', { 'items.length': 1 }, { pick: ['type', 'source'] }),
    ],
  };
};
