apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../base]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: learner, namespace: arcadeq}
      spec:
        template:
          spec:
            tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
            containers:
              - name: main
                image: arcadeq-cuda
                resources:
                  requests: {memory: 4Gi}
                  limits: {nvidia.com/gpu: 1, memory: 8Gi}
