apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: arcadeq
resources: [namespace.yaml, run.yaml, secrets.yaml]
