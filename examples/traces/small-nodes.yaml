# A fixed base, and small nodes for the rest, which the scheduler fills one by one.
nodeGroups:
  - name: base
    count: 2
    resources: { cpu: 16, memory: 64Gi }
    hourlyCost: 0.77
  - name: small
    min: 0
    max: 40
    resources: { cpu: 8, memory: 32Gi }
    bootTime: 60s
    hourlyCost: 0.385
---
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - pluginConfig:
      - name: NodeResourcesFit
        args: { scoringStrategy: { type: MostAllocated } }
