apiVersion: v2
name: web
version: 1.0.0
description: A Deployment with a Service, a hook and a test
