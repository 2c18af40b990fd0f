# For Prometheus. The rules expect the workers to be scraped as the job "kraul".
groups:
  - name: kraul
    rules:
      - alert: KraulWorkerDown
        expr: up{job="kraul"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: KraulHasNoWorker
        expr: absent(up{job="kraul"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker runs.

      - alert: KraulWorkerWaiting
        expr: kraul_ready == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "The {{ $labels.part }} of {{ $labels.instance }} cannot work. Its /readyz says why."

      - alert: KraulAgentStalled
        expr: >-
          max by (agent) (kraul_lag) > 0
          unless sum by (agent) (increase(kraul_events_handled_total[10m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Events wait for the {{ $labels.agent }}, and no worker handles any."

      - alert: KraulFetchingHeld
        expr: avg_over_time(kraul_fetching_held[30m]) > 0.5
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Fetching waits for extraction most of the time. Add extractors.

      - alert: KraulDeadLetters
        expr: sum by (agent) (increase(kraul_dead_letters_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.agent }} could not handle some events. See kraul dead-letters."

      - alert: KraulVisitsFailing
        expr: >-
          sum(rate(kraul_visits_total{outcome=~"5xx|timeout|connection-failed|unknown-host"}[30m]))
          / sum(rate(kraul_visits_total[30m])) > 0.5
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Most requests to shops fail. Check the workers' network and DNS.
