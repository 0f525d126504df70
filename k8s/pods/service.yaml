# The ports, probes and threads of an arcadeq service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  template:
    metadata:
      labels: {arcadeq/service: "true"}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: main
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: ARCADEQ_SECRET
              valueFrom: {secretKeyRef: {name: arcadeq, key: secret}}
            # Thread pools would otherwise be sized for the whole node.
            - name: OMP_NUM_THREADS
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9100}
          startupProbe:
            grpc: {port: 50051, service: liveness}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            grpc: {port: 50051, service: liveness}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 3
            timeoutSeconds: 3
