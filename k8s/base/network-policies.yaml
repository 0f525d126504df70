# The services talk to each other, on any port because ZeroMQ picks its own, and to DNS. Prometheus may scrape them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector: {matchLabels: {arcadeq/service: "true"}}
  ingress:
    - from: [{podSelector: {matchLabels: {arcadeq/service: "true"}}}]
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/component: prometheus}}}]
      ports: [{port: metrics}]
  egress:
    - to: [{podSelector: {matchLabels: {arcadeq/service: "true"}}}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
