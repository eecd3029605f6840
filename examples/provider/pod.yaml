apiVersion: v1
kind: Pod
metadata:
  name: hello
spec:
  nodeSelector: { kubernetes.io/hostname: functions }
  tolerations: [{ key: example.com/functions, operator: Exists }]
  initContainers:
    - { name: greet, image: greeter, env: [{ name: NAME, value: Kubernetes }] }
  containers:
    - { name: tick, image: ticker }
