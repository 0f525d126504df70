# A StatefulSet, so that there are never two learners at once.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: learner
  labels: {arcadeq/service: "true"}
spec:
  serviceName: learner
  podManagementPolicy: Parallel # or a pod that bad settings stop would block their fix
  selector:
    matchLabels: {app.kubernetes.io/component: learner}
  template:
    metadata:
      labels: {app.kubernetes.io/component: learner}
    spec:
      terminationGracePeriodSeconds: 60
      containers:
        - name: main
          image: arcadeq
          args: [service, learner, --run=/data/run, --config=/settings/settings.toml,
                 --port=50051, --metrics-port=9100, --public-host=$(POD_IP)]
          resources:
            requests: {cpu: 2, memory: 1536Mi}
            limits: {cpu: 3, memory: 3Gi}
          volumeMounts:
            - {name: run, mountPath: /data}
            - {name: settings, mountPath: /settings}
      volumes:
        - {name: run, persistentVolumeClaim: {claimName: run}}
        - {name: settings, configMap: {name: settings}}
---
apiVersion: v1
kind: Service
metadata:
  name: learner
spec:
  selector: {app.kubernetes.io/component: learner}
  ports: [{name: grpc, port: 50051, targetPort: grpc}]
  publishNotReadyAddresses: true # the others find each other through the learner, ready or not
