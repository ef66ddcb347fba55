# Prometheus alerting rules for Serai. docs/monitoring.md says what to do about each alert.
groups:
  - name: serai
    rules:
      - alert: SeraiDown
        expr: up{job=~"serai.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Serai on {{ $labels.instance }} cannot be scraped."
          description: No other alert of this instance can fire. Check that it runs, and ask /healthz whether a loop is stuck.

      - alert: SeraiEngineUnavailable
        expr: max without (state) (serai_engine_state{state=~"unavailable|degraded"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Serai on {{ $labels.instance }} cannot write to or read from the engine {{ $labels.engine }}."
          description: Run `serai get engines` for the reason.

      - alert: SeraiEngineFull
        expr: serai_engine_state{state="full"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The engine {{ $labels.engine }} is full, and refuses publishes."
          description: Resume or remove the subscription that holds the oldest position, or raise the engine's size limit.

      - alert: SeraiEngineLostEvents
        expr: min by (job, bus, engine) (serai_engine_last_loss_age_seconds) < 3600
        labels: {severity: critical}
        annotations:
          summary: "The broker of the engine {{ $labels.engine }} has lost events that it had confirmed."
          description: The engine's status has the partitions and positions. The producers must send those events again.

      - alert: SeraiEngineWeakReplication
        expr: max by (job, bus, engine) (serai_engine_replication_warnings) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The engine {{ $labels.engine }} is replicated less than its broker allows."
          description: The loss of one server can lose events. The engine's status has the remedy.

      - alert: SeraiFeedUnavailable
        expr: max without (state) (serai_feed_state{state=~"unavailable|degraded"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The feed {{ $labels.namespace }}/{{ $labels.feed }} does not copy its source's records."
          description: Run `serai get feeds` for the reason.

      - alert: SeraiDeadLetterQueueUnavailable
        expr: serai_dead_letter_queue_state{state="unavailable"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Serai on {{ $labels.instance }} cannot store dead letters."
          description: An event that fails holds its key until its dead letter is stored. Run `serai get deadletterqueues` for the reason.

      - alert: SeraiDeadLetterRenewalFailing
        expr: serai_dead_letter_renewal_failing == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Serai on {{ $labels.instance }} cannot renew the dead letters in SQS."
          description: SQS deletes them when its retention ends. The DeadLetterQueue's status has the reason.

      - alert: SeraiSubscriberUnavailable
        expr: max by (job, bus, namespace, subscription) (serai_circuit_open) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The circuit of {{ $labels.namespace }}/{{ $labels.subscription }} is open."
          description: Its events wait in the engine until the subscriber answers. Run `serai get subscriptions` for the last error.

      # A subscriber that fails most requests can open and close its circuit in turns, so both states count unless the circuit stays open.
      - alert: SeraiSubscriberFailing
        expr: |
          max by (job, bus, namespace, subscription) (serai_state{state=~"failing|circuit-open"})
            unless max by (job, bus, namespace, subscription) (min_over_time(serai_circuit_open[2m])) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Most attempts of {{ $labels.namespace }}/{{ $labels.subscription }} fail."
          description: Its events are retried or dead-lettered. Run `serai get subscriptions` for the last error.

      - alert: SeraiSubscriptionStopped
        expr: max by (job, bus, namespace, subscription, state) (serai_state{state=~"halted|blocked"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.subscription }} is {{ $labels.state }}."
          description: Resume a halted subscription, or skip its event. A blocked one cannot store a dead letter.

      - alert: SeraiSubscriptionLagging
        expr: |
          max by (job, bus, namespace, subscription) (serai_lag_seconds) > 900
            unless on (job, bus, namespace, subscription) serai_state{state="paused"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.subscription }} is {{ $value | humanizeDuration }} behind."
          description: Its status gives the reason, and `serai explain ID` says what one event waits for.

      - alert: SeraiDeadLettersWaiting
        expr: max by (job, bus) (serai_dead_letters_waiting) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} dead letters wait in the queue."
          description: Run `serai dlq list`, and repair or purge them.

      - alert: SeraiPublishesRefused
        expr: rate(serai_refusals_total{reason=~"overloaded|unavailable"}[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Serai on {{ $labels.instance }} keeps refusing publishes as {{ $labels.reason }}."
          description: Check the engines, and the use of serai.limits.publish-bytes and serai.limits.connections.

      - alert: SeraiConnectionsNearLimit
        expr: serai_connections_used{limit="connections"} / serai_connections_limit > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Serai on {{ $labels.instance }} has {{ $value | humanizePercentage }} of the connections that it accepts."
          description: Raise serai.limits.connections, or make the publishers reuse their connections.

      - alert: SeraiResourcesStale
        expr: serai_resources_stale == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Serai on {{ $labels.instance }} has refused an edit of its resource files."
          description: It runs on the earlier resources. Its log and `serai lint` give the errors.
