# The agent on the run volume, with nothing that trains.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcadeq
resources: [../../storage, model.yaml]
components: [../../pods]
