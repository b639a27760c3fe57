rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a job that stops is stalled, but not one that restarts or is writing its result
    interval: 1m
    input_series:
      - {series: 'hetvec_tokens_total{training="stuck"}', values: 0+100x5 500x30}
      - {series: 'hetvec_progress_ratio{training="stuck"}', values: 0.5x35}
      - {series: 'hetvec_tokens_total{training="restarted"}', values: 0+100x10 0+100x25}
      - {series: 'hetvec_progress_ratio{training="restarted"}', values: 0.5x35}
      - {series: 'hetvec_tokens_total{training="done"}', values: 0+100x5 500x30}
      - {series: 'hetvec_progress_ratio{training="done"}', values: 1x35}
    alert_rule_test:
      - {alertname: HetvecJobStalled, eval_time: 18m}
      - alertname: HetvecJobStalled
        eval_time: 21m
        exp_alerts:
          - exp_labels: {training: stuck, severity: critical}
            exp_annotations:
              summary: stuck has stopped training.
              description: "`hetvec status` says what the coordinator is waiting for."

  - name: a server that stays away is lost, but not one that is replaced or leaves at the end
    interval: 1m
    input_series:
      - {series: 'hetvec_servers{training="short"}', values: 4x4 3x10}
      - {series: 'hetvec_servers{training="replaced"}', values: 4x4 3 3 4x8}
      - {series: 'hetvec_servers{training="done"}', values: 4x4 0x10}
      - {series: 'hetvec_servers_wanted{training="short"}', values: 4x15}
      - {series: 'hetvec_servers_wanted{training="replaced"}', values: 4x15}
      - {series: 'hetvec_servers_wanted{training="done"}', values: 4x15}
      - {series: 'hetvec_progress_ratio{training="done"}', values: 1x15}
    alert_rule_test:
      - {alertname: HetvecServerLost, eval_time: 7m}
      - alertname: HetvecServerLost
        eval_time: 8m
        exp_alerts:
          - exp_labels: {training: short, severity: critical}
            exp_annotations:
              summary: short lacks 1 of its parameter servers.
              description: Nothing trains until they are back, and the job fails after --patience.

  - name: a checkpoint is stale by the job's own interval, but not while the result is written
    interval: 1m
    input_series:
      - {series: 'hetvec_checkpoint_age_seconds{training="full"}', values: 0+60x30}
      - {series: 'hetvec_checkpoint_interval_seconds{training="full"}', values: 300x30}
      - {series: 'hetvec_checkpoint_duration_seconds{training="full"}', values: 30x30}
      - {series: 'hetvec_checkpoint_age_seconds{training="hourly"}', values: 0+60x30}
      - {series: 'hetvec_checkpoint_interval_seconds{training="hourly"}', values: 3600x30}
      - {series: 'hetvec_checkpoint_duration_seconds{training="hourly"}', values: 30x30}
      - {series: 'hetvec_checkpoint_age_seconds{training="writing"}', values: 0+60x30}
      - {series: 'hetvec_checkpoint_interval_seconds{training="writing"}', values: 300x30}
      - {series: 'hetvec_checkpoint_duration_seconds{training="writing"}', values: 30x30}
      - {series: 'hetvec_progress_ratio{training="writing"}', values: 1x30}
    alert_rule_test:
      - {alertname: HetvecCheckpointStale, eval_time: 16m}
      - alertname: HetvecCheckpointStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {training: full, severity: warning}
            exp_annotations:
              summary: full has had no checkpoint for 20m 0s.
              description: A lost server would cost all work since then. Look for a full volume in the coordinator's log.

  - name: a lost coordinator is reported before its members give up, and one that is reading is not lost
    interval: 1m
    input_series:
      - {series: 'hetvec_gossip_health_score{training="orphan", instance="worker"}', values: 0x14 stale}
      - {series: 'hetvec_reading_input{training="orphan"}', values: 0x4 stale}
      - {series: 'hetvec_gossip_health_score{training="reading", instance="worker"}', values: 0x30}
      - {series: 'hetvec_reading_input{training="reading"}', values: 1x30}
      - {series: 'hetvec_gossip_health_score{training="well", instance="worker"}', values: 0x30}
      - {series: 'hetvec_reading_input{training="well"}', values: 0x30}
      - {series: 'hetvec_gossip_health_score{training="done", instance="worker"}', values: 0x4 stale}
      - {series: 'hetvec_reading_input{training="done"}', values: 0x4 stale}
    alert_rule_test:
      - {alertname: HetvecCoordinatorLost, eval_time: 9m}
      - alertname: HetvecCoordinatorLost
        eval_time: 10m
        exp_alerts:
          - exp_labels: {training: orphan, severity: critical}
            exp_annotations:
              summary: orphan has members but no coordinator.
              description: It is down, has not started or has already ended. The members give up after --patience.

  - name: three recoveries in an hour are too many, and two are not
    interval: 1m
    input_series:
      - {series: 'hetvec_recoveries_total{training="thrice"}', values: 0x9 1x9 2x9 3x9}
      - {series: 'hetvec_recoveries_total{training="twice"}', values: 0x9 1x9 2x19}
    alert_rule_test:
      - alertname: HetvecServersKeepFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {training: thrice, severity: warning}
            exp_annotations:
              summary: thrice keeps going back to a checkpoint.
              description: Servers were lost three times or more in an hour. See whether they run out of memory.
