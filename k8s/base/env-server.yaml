apiVersion: apps/v1
kind: Deployment
metadata:
  name: env-server
  labels: {arcadeq/service: "true"}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: env-server}
  template:
    metadata:
      labels: {app.kubernetes.io/component: env-server}
    spec:
      containers:
        - name: main
          image: arcadeq-env-server
          args: [service, env-server, "--learner=learner:50051", --port=50051, --metrics-port=9100, --public-host=$(POD_IP)]
          resources:
            requests: {cpu: 500m, memory: 384Mi}
            limits: {cpu: 1, memory: 1536Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: env-server
spec:
  selector: {app.kubernetes.io/component: env-server}
  ports: [{name: grpc, port: 50051, targetPort: grpc}]
  sessionAffinity: ClientIP # a hosted game lives on one pod
