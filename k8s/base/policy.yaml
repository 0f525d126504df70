apiVersion: apps/v1
kind: Deployment
metadata:
  name: policy
  labels: {arcadeq/service: "true"}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: policy}
  template:
    metadata:
      labels: {app.kubernetes.io/component: policy}
    spec:
      containers:
        - name: main
          image: arcadeq
          args: [service, policy, "--learner=learner:50051", --port=50051, --metrics-port=9100, --public-host=$(POD_IP)]
          resources:
            requests: {cpu: 500m, memory: 768Mi}
            limits: {cpu: 1, memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: policy
spec:
  selector: {app.kubernetes.io/component: policy}
  ports: [{name: grpc, port: 50051, targetPort: grpc}]
