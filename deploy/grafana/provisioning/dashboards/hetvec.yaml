apiVersion: 1
providers:
  - name: hetvec
    type: file
    options:
      path: /etc/grafana/dashboards
