apiVersion: memscope.dev/v1alpha1
kind: RetentionPolicy
metadata:
  name: thirty-days
spec:
  scopeRefs:
    - name: support
  schedule: "0 3 * * *"
  timeZone: Europe/Berlin
  sessions:
    maxAge: 30d
  memories:
    maxAge: 1y
