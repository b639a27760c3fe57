{{- if not .Values.existingSecret }}
{{- $name := include "hetvec.name" . }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels:
    {{- include "hetvec.labels" . | nindent 4 }}
# A new value would lock rerun pods out of their job. An upgrade keeps the old one, and a tool
# that renders the chart without seeing the cluster is refused.
immutable: true
data:
  secret: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "secret" (randAlphaNum 43 | b64enc) | quote }}
{{- end }}
