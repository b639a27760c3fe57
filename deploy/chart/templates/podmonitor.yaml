{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "hetvec.name" . }}
  labels:
    {{- include "hetvec.labels" . | nindent 4 }}
    {{- include "hetvec.texts" .Values.podMonitor.labels | indent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "hetvec.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval | quote }}
      relabelings:
        # The dashboards and alerts tell jobs apart by this label.
        - targetLabel: training
          replacement: {{ printf "%s/%s" .Release.Namespace .Release.Name | quote }}
        - targetLabel: instance
          sourceLabels: [__meta_kubernetes_pod_name]
{{- end }}
