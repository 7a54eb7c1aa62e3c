apiVersion: v1
kind: ServiceAccount
metadata:
  name: memscope-operator
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: memscope-dataplane
