apiVersion: v2
name: kubetwin
description: An interLink virtual node, simulated nodes and a workload recorder, for any cluster
type: application
version: 0.1.0
appVersion: 0.1.0
