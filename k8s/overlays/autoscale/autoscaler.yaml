apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/component: autoscaler}
  template:
    metadata:
      labels: {app.kubernetes.io/component: autoscaler}
    spec:
      serviceAccountName: autoscaler
      containers:
        - name: main
          image: arcadeq
          args: [cluster, autoscale, --in-cluster, --min=1, --max=16]
          env:
            - name: ARCADEQ_SECRET
              valueFrom: {secretKeyRef: {name: arcadeq, key: secret}}
          resources:
            requests: {cpu: 10m, memory: 192Mi}
            limits: {cpu: 500m, memory: 512Mi}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: autoscaler
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: autoscaler
rules:
  - {apiGroups: [apps], resources: [deployments/scale], resourceNames: [env-server], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: autoscaler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: autoscaler}
subjects: [{kind: ServiceAccount, name: autoscaler}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: autoscaler-to-learner
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: learner}}
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/component: autoscaler}}}]
      ports: [{port: grpc}]
