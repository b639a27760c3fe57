{{- $name := include "hetvec.name" . }}
{{- $claim := include "hetvec.resultClaim" . }}
{{- $job := dict "root" . "role" "coordinator" "name" "coordinator" "values" .Values.coordinator "heap" 90 "gaveUp" "FailJob" }}

{{- $volumes := list (dict "name" "result" "persistentVolumeClaim" (dict "claimName" $claim)) }}
{{- $input := "input" }}
{{- if .Values.input.generate }}
  {{- $volumes = append $volumes (dict "name" "input" "emptyDir" dict) }}
  {{- $_ := set $job "initContainers" (list (list "generate" "--out=input/graph" (printf "--authors=%d" (int64 .Values.input.generate)))) }}
{{- else if eq .Values.input.claim $claim }}
  {{- /* A pod that has one claim as two volumes can hang while it starts. */}}
  {{- $input = "result" }}
{{- else }}
  {{- $volumes = append $volumes (dict "name" "input" "persistentVolumeClaim" (dict "claimName" .Values.input.claim "readOnly" true)) }}
{{- end }}
{{- $_ := set $job "volumes" $volumes }}
{{- $_ := set $job "mounts" (list (dict "name" $input "mountPath" "/job/input" "readOnly" true) (dict "name" "result" "mountPath" "/job/result")) }}
{{- $_ := set $job "env" (list (dict "name" "HETVEC_WORKERS" "valueFrom" (dict "configMapKeyRef" (dict "name" $name "key" "workers")))) }}
{{ include "hetvec.job" $job }}
---
# The one setting that an upgrade may change while the job runs.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels:
    {{- include "hetvec.labels" . | nindent 4 }}
data:
  workers: {{ .Values.workers.count | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-coordinator
  labels:
    {{- include "hetvec.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # Members must also reach a coordinator that refuses its input, or is being evicted.
  publishNotReadyAddresses: true
  selector:
    {{- include "hetvec.labels" . | nindent 4 }}
    app.kubernetes.io/component: coordinator
  ports:
    - {name: calls, port: {{ .Values.port }}}
{{- if not .Values.result.claim }}
---
{{ include "hetvec.claim" (dict "root" . "role" "coordinator" "name" $claim "values" .Values.result) }}
{{- end }}
