apiVersion: v1
kind: Namespace
metadata:
  name: arcadeq
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-by-default
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
# Pods of any namespace with this label may query the agent and play hosted games.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: clients
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [policy, env-server, model]}]
  ingress:
    - from: [{namespaceSelector: {}, podSelector: {matchLabels: {arcadeq/client: "true"}}}]
      ports: [{port: grpc}]
