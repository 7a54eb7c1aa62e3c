apiVersion: v2
name: memscope
description: Long-term memory for AI agents, run as Kubernetes infrastructure
type: application
version: 0.1.0
appVersion: 0.1.0
