apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcadeq
resources: [../../base, autoscaler.yaml]
components: [../../pods]
