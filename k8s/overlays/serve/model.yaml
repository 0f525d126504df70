apiVersion: apps/v1
kind: Deployment
metadata:
  name: model
  labels: {arcadeq/service: "true"}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: model}
  template:
    metadata:
      labels: {app.kubernetes.io/component: model}
    spec:
      containers:
        - name: main
          image: arcadeq
          args: [serve, /data/run, --port=50051, --metrics-port=9100, --public-host=$(POD_IP)]
          resources:
            requests: {cpu: 500m, memory: 768Mi}
            limits: {cpu: 1, memory: 2Gi}
          volumeMounts: [{name: run, mountPath: /data, readOnly: true}]
      volumes: [{name: run, persistentVolumeClaim: {claimName: run}}]
---
apiVersion: v1
kind: Service
metadata:
  name: model
spec:
  selector: {app.kubernetes.io/component: model}
  ports: [{name: grpc, port: 50051, targetPort: grpc}]
