# The chart takes the values of interLink's chart, whatever their case and underscores, and names those it ignores.
# docs/deploying.md has more.

# kubetwin's own image, built from deploy/Dockerfile. By default kubetwin:APP_VERSION.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

podScheduling:
  nodeSelector: {}
  tolerations: []

# ---- The interLink node ----

# Also the name of its ServiceAccount.
nodeName: virtual-node

virtualNode:
  enabled: true
  resources:
    CPUs: 8
    memGiB: 49
    pods: 100
    # - { resourceType: nvidia.com/gpu, model: A100, available: 2 }
    accelerators: []
  # - key=value
  nodeLabels: []
  # - { key: accelerator, value: a100, effect: NoSchedule }
  nodeTaints: []
  HTTP:
    # True skips checking the site's certificate.
    insecure: false
    # A further authority to trust, as PEM or as the path of a mounted file.
    CACert: ""
  HTTPProxies:
    HTTP: ""
    HTTPs: ""
  JobScriptBuilderURL: ""
  # Kubernetes' own form, or { CPU: { request: 100m, limit: 500m }, memory: { ... } }. So for every container below.
  containerResources: {}
  extraVolumeMounts: []

interlink:
  # Where interLink's API server listens. A socket, such as unix:///var/run/interlink.sock, counts over the other two.
  address: http://localhost
  port: 4000
  socket: ""
  tls:
    enabled: false
    certFile: ""
    keyFile: ""
    caCertFile: ""
    # Mounted at the folder of those files, unless virtualNode.extraVolumeMounts covers it. By default NODE-tls-certs.
    secretName: ""
  # How pods at the site reach this cluster's API server.
  kubernetesApiAddr: ""
  kubernetesApiPort: ""
  kubernetesApiCaCrt: ""
  # True sends no ServiceAccount tokens to the site, and takes the right to make them from the node.
  disableProjectedVolumes: false
  skipDownwardAPIResolution: false
  # True runs the API server beside the node. The rest of this section is for that.
  enabled: false
  image: interlink:latest
  # One of extraVolumes, for its data.
  dataRootVolume: ""
  logging:
    verboseLogging: false
    errorsOnlyLogging: false
  resources: {}
  extraVolumeMounts: []

plugin:
  address: ""
  port: 3000
  socket: ""
  # True makes the node talk straight to the plugin, with no API server between them.
  direct: false
  # True runs the plugin beside the node. The rest of this section is for that.
  enabled: false
  image: ""
  command: []
  args: []
  envs: []
  # Mounted as /etc/interlink/plugin.yaml.
  config: ""
  privileged: false
  resources: {}
  extraVolumeMounts: []

# An SSH server, through which a site can forward its plugin's socket to /config/sockets.
sshBastion:
  enabled: false
  image: linuxserver/openssh-server:latest
  # The NodePort.
  port: 31022
  clientKeys:
    authorizedKeys: ""
    keysURL: ""
  resources: {}
  extraVolumeMounts: []

# The node fetches and refreshes its own bearer tokens.
OAUTH:
  enabled: false
  TokenURL: ""
  ClientID: ""
  ClientSecret: ""
  RefreshToken: ""
  # client_credentials, or any other to use the refresh token.
  GrantType: authorization_code
  Audience: ""
  # A Secret of yours with the keys clientSecret and refreshToken, in place of those two values.
  existingSecret: ""

extraVolumes: []

# ---- Simulated nodes ----

simulated:
  enabled: false
  # A kubetwin.yaml.
  config: {}
  # Further flags for `kubetwin node`, such as --nodes=100.
  args: []
  # Further RBAC rules: KWOK Stages need to be listed and watched, and to patch what they act on.
  extraRules: []
  resources: {}

# ---- The recorder ----

recorder:
  enabled: false
  # A SimKube tracer config. Kinds beyond the default ones need extraRules.
  config: {}
  # - { apiGroups: [batch.volcano.sh], resources: [jobs] }
  extraRules: []
  # Further flags for `kubetwin record`.
  args: []
  # Serves POST /export to the whole cluster, without authentication. 0 serves nothing.
  port: 7777
  # A claim for the recording. Without one, it lasts as long as the pod.
  existingClaim: ""
  resources: {}
