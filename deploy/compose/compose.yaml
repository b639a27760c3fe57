# One training job on one Docker host, with Prometheus and Grafana. See docs/monitoring.md.
name: hetvec

x-role: &role
  image: hetvec
  pull_policy: never
  environment:
    HETVEC_SECRET: ${HETVEC_SECRET:?set it to at least 16 random characters}
    HETVEC_CONFIG: job.yaml
    HETVEC_JOIN: coordinator
    HETVEC_LISTEN: 0.0.0.0
    HETVEC_METRICS: 0.0.0.0:7402
    HETVEC_WORKERS: ${WORKERS:-2}
    HETVEC_SERVERS: ${SERVERS:-2}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Time for a last checkpoint.
  stop_grace_period: 2m

x-settings: &settings ./job.yaml:/job/job.yaml:ro

services:
  coordinator:
    <<: *role
    command: [coordinator, input, --out=result, --farewell=30s]
    volumes:
      - *settings
      - type: bind
        source: ${GRAPH:?set it to the absolute path of the graph's folder}
        target: /job/input
        read_only: true
        bind: {create_host_path: false}
      - result:/job/result
      - /job/scratch

  worker:
    <<: *role
    command: [worker]
    scale: ${WORKERS:-2}
    volumes: [*settings, /job/scratch]

  paramserver:
    <<: *role
    command: [paramserver, --checkpoint-dir=checkpoints]
    scale: ${SERVERS:-2}
    volumes: [*settings, "checkpoints:/job/checkpoints"]

  prometheus:
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/prometheus]
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      # Anyone on this host may look, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/training.json
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  result:
  checkpoints:
  prometheus:
