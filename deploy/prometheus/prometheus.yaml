# For the Compose project, whose DNS gives an address for each replica of a service.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: hetvec
    dns_sd_configs:
      - {names: [coordinator, worker, paramserver], type: A, port: 7402, refresh_interval: 5s}
    relabel_configs:
      - {target_label: training, replacement: compose}
