# The run folder. The learner writes it, and the serve overlay reads it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: run
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 2Gi}}
