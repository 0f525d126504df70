# Makes the Secret `arcadeq` if there is none, and then sleeps. It may create Secrets, but read or change none.
# It is no Job, because applying a Job again with another image fails.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: secrets
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: secrets}
  template:
    metadata:
      labels: {app.kubernetes.io/component: secrets}
    spec:
      serviceAccountName: secrets
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: arcadeq
          command: [sh, -c, arcadeq cluster make-secrets --in-cluster --namespace=$(NAMESPACE) && exec sleep 2147483647]
          env:
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {cpu: 1, memory: 512Mi}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: secrets
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: secrets
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: secrets
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: secrets}
subjects: [{kind: ServiceAccount, name: secrets}]
