image: example.test/web:1
replicas: 2
podAnnotations: {}
