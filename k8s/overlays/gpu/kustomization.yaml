apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [learner]
components: [../../pods] # after the patch, so that its image gets the registry too
