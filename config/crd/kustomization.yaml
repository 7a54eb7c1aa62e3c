apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/memscope.dev_memoryscopes.yaml
  - bases/memscope.dev_retentionpolicies.yaml
