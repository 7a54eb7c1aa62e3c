apiVersion: v1
kind: Namespace
metadata:
  name: memscope-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
