# Unit tests for promtool, of the situations that no test scrapes from a running bus. Each series has one sample a minute.
rule_files: [../../../config/monitoring/alerts.yaml]
tests:
  - name: lasting faults fire
    interval: 1m
    input_series:
      - {series: 'up{job="serai"}', values: 0x20}
      - {series: 'serai_engine_replication_warnings{engine="e"}', values: 1x20}
      - {series: 'serai_state{subscription="halted",state="halted"}', values: 1x20}
      - {series: 'serai_lag_seconds{subscription="halted"}', values: 600+60x20}
      - {series: 'serai_dead_letters_waiting', values: 3x20}
      - {series: 'serai_refusals_total{reason="overloaded"}', values: 0+1x20}
      - {series: 'serai_connections_used{limit="connections"}', values: 95x20}
      - {series: 'serai_connections_limit{limit="connections"}', values: 100x20}
      - {series: 'serai_dead_letter_renewal_failing', values: 1x20}
      - {series: 'serai_resources_stale', values: 1x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SeraiDown"}', value: 1}
          - {labels: '{alertname="SeraiEngineWeakReplication"}', value: 1}
          - {labels: '{alertname="SeraiSubscriptionStopped"}', value: 1}
          - {labels: '{alertname="SeraiSubscriptionLagging"}', value: 1}
          - {labels: '{alertname="SeraiDeadLettersWaiting"}', value: 1}
          - {labels: '{alertname="SeraiPublishesRefused"}', value: 1}
          - {labels: '{alertname="SeraiConnectionsNearLimit"}', value: 1}
          - {labels: '{alertname="SeraiDeadLetterRenewalFailing"}', value: 1}
          - {labels: '{alertname="SeraiResourcesStale"}', value: 1}

  - name: a fault that changes its state fires one alert
    interval: 1m
    input_series:
      - {series: 'serai_state{subscription="s",state="failing"}', values: 1 stale 1 stale 1 stale 1}
      - {series: 'serai_state{subscription="s",state="circuit-open"}', values: _ 1 stale 1 stale 1 stale}
      - {series: 'serai_circuit_open{subscription="s"}', values: 0 1 0 1 0 1 0}
      - {series: 'serai_engine_state{engine="e",state="degraded"}', values: 1 stale 1 stale 1 stale 1}
      - {series: 'serai_engine_state{engine="e",state="unavailable"}', values: _ 1 stale 1 stale 1 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="SeraiSubscriberFailing"}', value: 1}
          - {labels: '{alertname="SeraiEngineUnavailable"}', value: 1}

  - name: a pause, an old loss, a short fault and a publisher's own errors never fire
    interval: 1m
    input_series:
      - {series: 'serai_state{subscription="s",state="paused"}', values: 1x20}
      - {series: 'serai_lag_seconds{subscription="s"}', values: 1000+60x20}
      - {series: 'serai_engine_last_loss_age_seconds{engine="e"}', values: 3600+60x20}
      - {series: 'serai_engine_state{engine="e",state="unavailable"}', values: 1 stale}
      - {series: 'serai_refusals_total{reason="unavailable"}', values: 0 50x19}
      - {series: 'serai_refusals_total{reason="malformed"}', values: 0+100x20}
      - {series: 'up{job="other"}', values: 0x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}
