# For promtool test rules. Each alert is seen silent and firing.
rule_files: [../../../charts/memscope/monitoring/alerts.yaml]
tests:
  - name: an object that stays not Ready is named, and a failed prune only once
    interval: 1m
    input_series:
      - series: memscope_not_ready_seconds{namespace="ms", kind="MemoryScope", object_namespace="shop", object_name="support", reason="TenantLost"}
        values: 0+60x20
      - series: memscope_not_ready_seconds{namespace="ms", kind="RetentionPolicy", object_namespace="shop", object_name="old", reason="PruneFailed"}
        values: 0+60x20
      - series: memscope_prune_failed{namespace="ms", object_namespace="shop", object_name="old"}
        values: 1+0x20
    alert_rule_test:
      - {alertname: MemscopeNotReady, eval_time: 10m}
      - alertname: MemscopeNotReady
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ms, kind: MemoryScope, object_namespace: shop, object_name: support, reason: TenantLost}
            exp_annotations:
              summary: "MemoryScope shop/support is not Ready: TenantLost"
              description: The message of its Ready condition gives the cause.
      - {alertname: MemscopePruneFailed, eval_time: 14m}
      - alertname: MemscopePruneFailed
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ms, object_namespace: shop, object_name: old}
            exp_annotations:
              summary: The last run of RetentionPolicy shop/old failed
              description: Expired records may remain. The policy's status.lastRun.message gives the cause.

  - name: a run that takes its whole hour is not overdue, and one that never ends is
    interval: 1m
    input_series:
      - series: memscope_prune_overdue_seconds{namespace="ms", object_namespace="shop", object_name="slow"}
        values: 0+60x62 stale
      - series: memscope_prune_overdue_seconds{namespace="ms", object_namespace="shop", object_name="missed"}
        values: 0+60x80
      - series: memscope_unnamed_objects{namespace="ms", fault="overdue"}
        values: 7+0x80
      - series: memscope_unnamed_objects{namespace="ms", fault="failed"}
        values: 0+0x80
    alert_rule_test:
      - {alertname: MemscopePruneOverdue, eval_time: 62m}
      - alertname: MemscopePruneOverdue
        eval_time: 77m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ms, object_namespace: shop, object_name: missed}
            exp_annotations:
              summary: RetentionPolicy shop/missed has missed a run
              description: Expired records are being kept. Look at the policy's CronJob and its Jobs.
      - {alertname: MemscopeManyAtFault, eval_time: 62m}
      - alertname: MemscopeManyAtFault
        eval_time: 77m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ms, fault: overdue}
            exp_annotations:
              summary: 7 more objects are overdue than the metrics can name
              description: List them with kubectl get memscope --all-namespaces.

  - name: a standby alone is no operator
    interval: 1m
    input_series:
      - {series: 'memscope_operator_leading{pod="a"}', values: 1+0x15 stale}
      - {series: 'memscope_operator_leading{pod="b"}', values: 0+0x30}
    alert_rule_test:
      - {alertname: MemscopeOperatorAbsent, eval_time: 24m}
      - alertname: MemscopeOperatorAbsent
        eval_time: 27m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No memscope operator is leading, or none is scraped
              description: Changes to scopes and policies wait, and the alerts about them cannot fire.

  - name: one replica is enough, and none is not
    interval: 1m
    input_series:
      - {series: 'memscope_backfill_scopes{pod="a"}', values: 0 stale}
      - {series: 'memscope_backfill_scopes{pod="b"}', values: 0+0x15 stale}
    alert_rule_test:
      - {alertname: MemscopeDataplaneAbsent, eval_time: 19m}
      - alertname: MemscopeDataplaneAbsent
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of memscope's data plane is running, or none is scraped
              description: Apps cannot write or recall, though their scopes stay Ready.

  - name: our failures count, and neither callers' mistakes nor probes
    interval: 1m
    input_series:
      - {series: 'memscope_http_request_duration_seconds_count{namespace="ms", route="POST /v1/x", status="200"}', values: 0+90x20}
      - {series: 'memscope_http_request_duration_seconds_count{namespace="ms", route="POST /v1/x", status="503"}', values: 0+10x20}
      - {series: 'memscope_http_request_duration_seconds_count{namespace="ms", route="GET /healthz", status="200"}', values: 0+900x20}
      - {series: 'memscope_http_request_duration_seconds_count{namespace="fine", route="POST /v1/x", status="429"}', values: 0+50x20}
      - {series: 'memscope_http_request_duration_seconds_count{namespace="fine", route="POST /v1/x", status="499"}', values: 0+50x20}
      - {series: 'memscope_http_request_duration_seconds_count{namespace="fine", route="POST /v1/x", status="500"}', values: 0+5x20}
      - {series: 'memscope_http_request_duration_seconds_count{namespace="fine", route="GET /readyz", status="503"}', values: 0+50x20}
    alert_rule_test:
      - {alertname: MemscopeRequestErrors, eval_time: 9m}
      - alertname: MemscopeRequestErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ms}
            exp_annotations:
              summary: 10% of requests to memscope fail
              description: The data plane logs each as "request failed", with its route, scope and cause.

  - name: refusals that go on are overload, and those of a burst are not
    interval: 1m
    input_series:
      - {series: 'memscope_overload_refusals_total{namespace="ms", limit="requests"}', values: 0+12x20}
      - {series: 'memscope_overload_refusals_total{namespace="ms", limit="pages"}', values: 0+12x3 36+0x17}
    alert_rule_test:
      - {alertname: MemscopeOverloaded, eval_time: 14m}
      - alertname: MemscopeOverloaded
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ms, limit: requests}
            exp_annotations:
              summary: memscope keeps running out of room for requests
              description: Some callers are refused, and must try again. Add replicas or CPU, or give the busiest scope a quota.

  - name: an embedder that stays down leaves the backfill behind, and a brief outage is no news
    interval: 1m
    input_series:
      - {series: 'memscope_embedder_errors_total{namespace="ms", provider="openai", operation="documents"}', values: 0+12x20}
      - {series: 'memscope_embedder_errors_total{namespace="ms", provider="voyage", operation="documents"}', values: 0+12x3 36+0x17}
      - {series: 'memscope_backfill_lag_seconds{namespace="ms", pod="a"}', values: 0+60x20}
      - {series: 'memscope_backfill_lag_seconds{namespace="fine", pod="b"}', values: 0+60x8 0+0x12}
    alert_rule_test:
      - {alertname: MemscopeEmbedderErrors, eval_time: 14m}
      - alertname: MemscopeEmbedderErrors
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ms, provider: openai}
            exp_annotations:
              summary: Calls to the embedding provider openai keep failing
              description: Some scopes recall by keyword alone. The data plane's log names them, and the cause.
      - {alertname: MemscopeEmbedderBehind, eval_time: 8m}
      - alertname: MemscopeEmbedderBehind
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ms}
            exp_annotations:
              summary: A scope has had vectors missing for 12m 0s
              description: Those records are found by keyword alone until the embedder catches up.
