export default ({ ns, object, service, get, given, del, merge, until, setup, gone, alone }) => {
  const name = `v1.${ns}.example.test`;
  const reason = (wanted) => until(`apiservices/${name}`, { 'status.conditions.0.reason': wanted }, { pick: ['status'] });
  return {
    unavailable: alone(
      given(object('APIService', name, { spec: { group: `${ns}.example.test`, version: 'v1', groupPriorityMinimum: 100, versionPriority: 1, insecureSkipTLSVerify: true, service: { namespace: ns, name: 'api' } } })),
      reason('ServiceNotFound'),
      get(`/apis/${ns}.example.test`),
      get(`/apis/${ns}.example.test/v1`),
      get(`/apis/${ns}.example.test/v1/things`),
      given(service('api', { selector: null, ports: [{ port: 80 }] })),
      reason('ServicePortError'),
      setup(merge('services/api', { spec: { ports: [{ name: 'https', port: 443 }] } })),
      reason('EndpointsNotFound'),
      setup(merge('services/api', { spec: { selector: { app: 'api' } } })),
      reason('MissingEndpoints'),
      setup(del(`apiservices/${name}`)),
      gone(`/apis/${ns}.example.test/v1`, { setup: true }),
    ),
  };
};
