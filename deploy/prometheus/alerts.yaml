# The label "training" names a job. Progress stays at 1 while the result is written, and after.
groups:
  - name: hetvec
    rules:
      - alert: HetvecJobStalled
        expr: increase(hetvec_tokens_total[5m]) == 0 unless hetvec_progress_ratio == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.training }} has stopped training."
          description: "`hetvec status` says what the coordinator is waiting for."

      - alert: HetvecServerLost
        expr: hetvec_servers_wanted - hetvec_servers > 0 unless hetvec_progress_ratio == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.training }} lacks {{ $value }} of its parameter servers."
          description: Nothing trains until they are back, and the job fails after --patience.

      - alert: HetvecCheckpointStale
        expr: hetvec_checkpoint_age_seconds > 2 * (hetvec_checkpoint_interval_seconds + hetvec_checkpoint_duration_seconds) unless hetvec_progress_ratio == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.training }} has had no checkpoint for {{ $value | humanizeDuration }}."
          description: A lost server would cost all work since then. Look for a full volume in the coordinator's log.

      # The other alerts need the coordinator's series, so they cannot see that it is gone.
      # Members leave after --patience, 10 minutes by default, so this must fire sooner.
      - alert: HetvecCoordinatorLost
        expr: count by (training) (hetvec_gossip_health_score) unless on (training) hetvec_reading_input
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.training }} has members but no coordinator."
          description: It is down, has not started or has already ended. The members give up after --patience.

      # A server that is replaced within minutes never sets off HetvecServerLost.
      - alert: HetvecServersKeepFailing
        expr: increase(hetvec_recoveries_total[1h]) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.training }} keeps going back to a checkpoint."
          description: Servers were lost three times or more in an hour. See whether they run out of memory.
