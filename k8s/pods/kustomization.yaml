# What our pods have in common.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: restricted.yaml
    target: {kind: Deployment|StatefulSet}
  - path: service.yaml
    target: {kind: Deployment|StatefulSet, labelSelector: arcadeq/service=true}
images: # scripts/build-images rewrites these lines
  - {name: arcadeq, newName: arcadeq, newTag: "local"}
  - {name: arcadeq-env-server, newName: arcadeq-env-server, newTag: "local"}
  - {name: arcadeq-cuda, newName: arcadeq-cuda, newTag: "local"}
