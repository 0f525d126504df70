apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: replay
  labels: {arcadeq/service: "true"}
spec:
  serviceName: replay
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/component: replay}
  template:
    metadata:
      labels: {app.kubernetes.io/component: replay}
    spec:
      containers:
        - name: main
          image: arcadeq
          args: [service, replay, "--learner=learner:50051", --data=/data, --shard=$(POD_INDEX),
                 --port=50051, --metrics-port=9100, --public-host=$(POD_IP)]
          env:
            - name: POD_INDEX
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {cpu: 1, memory: 3Gi}
          volumeMounts: [{name: replay, mountPath: /data}]
  volumeClaimTemplates:
    - metadata:
        name: replay
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 5Gi}}
---
apiVersion: v1
kind: Service
metadata:
  name: replay
spec:
  selector: {app.kubernetes.io/component: replay}
  ports: [{name: grpc, port: 50051, targetPort: grpc}]
  clusterIP: None
