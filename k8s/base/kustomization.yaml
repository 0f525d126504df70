apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcadeq
# No workload has a `replicas` field, which would undo any scaling at the next apply.
resources:
  - ../storage
  - learner.yaml
  - replay.yaml
  - policy.yaml
  - env-server.yaml
  - network-policies.yaml
  - ../monitoring
components: [../pods]
configMapGenerator:
  - name: settings
    files: [settings.toml]
