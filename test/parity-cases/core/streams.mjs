export default ({ containers, get, given, merge, object, pod, request, service, setPod, withNodes }) => {
  const two = pod('two', { ...containers({ name: 'a' }, { name: 'b' }), initContainers: [{ name: 'i', image: 'i' }] });
  const lost = pod('lost', { nodeName: '{{ns}}-absent' });
  const upgrade = { headers: { 'X-Stream-Protocol-Version': 'v4.channel.k8s.io' } };
  return {
    'log options': [
      given(pod('one'), two, lost),
      get('pods/one/log'),
      get('pods/absent/log'),
      get('pods/lost/log'),
      get('pods/two/log'),
      get('pods/two/log?container=c'),
      get('pods/two/log?container=i'),
      get('pods/one/log?tailLines=-1'),
      get('pods/absent/log?tailLines=-1'),
      get('pods/one/log?tailLines=many'),
      get('pods/one/log?limitBytes=0'),
      get('pods/one/log?sinceSeconds=0'),
      get('pods/one/log?sinceTime=yesterday'),
      get('pods/one/log?sinceSeconds=0&sinceTime=2024-01-01T00:00:00Z&limitBytes=-1'),
      get('pods/one/log?stream=Stdout'),
      get('pods/one/log', { headers: { Accept: 'text/plain' } }),
      get('pods/one/log/more'),
      request('POST', 'pods/one/log'),
    ],
    'exec, attach and port-forward': [
      given(pod('one'), two, lost),
      ['exec?command=ls&stdout=true', 'attach?stdout=true', 'portforward?ports=80'].map((subresource) => [
        ['one', 'absent', 'lost', 'two'].map((name) => request('POST', `pods/${name}/${subresource}`, undefined, upgrade)),
        get(`pods/one/${subresource}`),
        request('PUT', `pods/one/${subresource}`),
      ]),
      get('pods/two/exec?container=c'),
      get('pods/one/exec'),
      get('pods/one/exec/more'),
      get('pods/one/portforward?ports=http'),
    ],
    'proxy to pods and services': [
      given(
        pod('one'),
        service('web', { ports: [{ name: 'http', port: 80 }] }),
        object('Service', 'outside', { spec: { type: 'ExternalName', externalName: 'example.test' } }),
      ),
      ['one', 'one:80', 'https:one:443', 'ftp:one:21', 'a:b:c:d', 'absent'].map((id) => get(`pods/${id}/proxy/`)),
      setPod('one', 'Running', true, { podIP: '127.0.0.1', podIPs: [{ ip: '127.0.0.1' }] }),
      get('pods/one/proxy/'),
      get('services/web/proxy/'),
      given(object('Endpoints', 'web')),
      ['web', 'web:80', 'web:http', 'web:81', 'web:other', 'a:b:c:d', 'absent', 'absent:80', 'outside'].map((id) =>
        get(`services/${id}/proxy/`),
      ),
      get('nodes/{{ns}}-absent/proxy/pods'),
      get('nodes/a:b:c:d/proxy/pods'),
    ],
    'a node that states no usable address': withNodes(
      { a: {} },
      given(pod('one', { nodeName: '{{ns}}-a' })),
      get('pods/one/log'),
      get('pods/one/exec?command=ls&stdout=true'),
      get('nodes/{{ns}}-a/proxy/pods'),
      merge(
        'nodes/{{ns}}-a/status',
        { status: { addresses: [{ type: 'InternalIP', address: '127.0.0.1' }] } },
        { setup: true },
      ),
      get('pods/one/exec?command=ls&stdout=true'),
      get('pods/one/portforward'),
    ),
  };
};
