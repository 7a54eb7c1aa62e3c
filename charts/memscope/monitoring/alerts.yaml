# docs/observability.md says what to do about each alert.
# The label namespace is the install's, as the scrape gives it. That of a scope or a policy is object_namespace.
groups:
  - name: memscope-operator
    rules:
      - alert: MemscopeNotReady
        expr: max by (namespace, kind, object_namespace, object_name, reason) (memscope_not_ready_seconds{reason!="PruneFailed"}) > 600
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.object_name }} is not Ready: {{ $labels.reason }}"
          description: "The message of its Ready condition gives the cause."
      - alert: MemscopePruneOverdue
        # A run may take an hour, and counts only once it has ended.
        expr: max by (namespace, object_namespace, object_name) (memscope_prune_overdue_seconds) > 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "RetentionPolicy {{ $labels.object_namespace }}/{{ $labels.object_name }} has missed a run"
          description: "Expired records are being kept. Look at the policy's CronJob and its Jobs."
      - alert: MemscopePruneFailed
        expr: max by (namespace, object_namespace, object_name) (memscope_prune_failed) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The last run of RetentionPolicy {{ $labels.object_namespace }}/{{ $labels.object_name }} failed"
          description: "Expired records may remain. The policy's status.lastRun.message gives the cause."
      - alert: MemscopeManyAtFault
        expr: max by (namespace, fault) (memscope_unnamed_objects) > 0
        for: 75m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} more objects are {{ $labels.fault }} than the metrics can name"
          description: "List them with kubectl get memscope --all-namespaces."
      - alert: MemscopeOperatorAbsent
        expr: absent(memscope_operator_leading == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No memscope operator is leading, or none is scraped"
          description: "Changes to scopes and policies wait, and the alerts about them cannot fire."
  - name: memscope-dataplane
    rules:
      - alert: MemscopeDataplaneAbsent
        # Each replica exports this gauge from its start, with or without requests.
        expr: absent(memscope_backfill_scopes)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of memscope's data plane is running, or none is scraped"
          description: "Apps cannot write or recall, though their scopes stay Ready."
      - alert: MemscopeRequestErrors
        expr: |
          sum by (namespace) (rate(memscope_http_request_duration_seconds_count{route=~".* /v1/.*", status=~"5.."}[5m]))
            / sum by (namespace) (rate(memscope_http_request_duration_seconds_count{route=~".* /v1/.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to memscope fail"
          description: "The data plane logs each as \"request failed\", with its route, scope and cause."
      - alert: MemscopeOverloaded
        expr: sum by (namespace, limit) (rate(memscope_overload_refusals_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "memscope keeps running out of room for {{ $labels.limit }}"
          description: "Some callers are refused, and must try again. Add replicas or CPU, or give the busiest scope a quota."
      - alert: MemscopeEmbedderErrors
        expr: sum by (namespace, provider) (rate(memscope_embedder_errors_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Calls to the embedding provider {{ $labels.provider }} keep failing"
          description: "Some scopes recall by keyword alone. The data plane's log names them, and the cause."
      - alert: MemscopeEmbedderBehind
        expr: max by (namespace) (memscope_backfill_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A scope has had vectors missing for {{ $value | humanizeDuration }}"
          description: "Those records are found by keyword alone until the embedder catches up."
