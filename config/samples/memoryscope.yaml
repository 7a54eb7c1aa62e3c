apiVersion: memscope.dev/v1alpha1
kind: MemoryScope
metadata:
  name: support
spec:
  deletionPolicy: Retain
