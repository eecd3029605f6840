# One group of large nodes.
nodeGroups:
  - name: large
    min: 1
    max: 20
    resources: { cpu: 32, memory: 128Gi }
    bootTime: 90s
    hourlyCost: 1.54
