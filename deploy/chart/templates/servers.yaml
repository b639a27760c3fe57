{{- /* A Job cannot give each index a claim, and a StatefulSet never ends. So each server is a Job. */}}
{{- range $index := until (int .Values.servers.count) }}
{{- $claim := printf "%s-checkpoints-%d" (include "hetvec.name" $) $index }}
{{- $job := dict "root" $ "role" "paramserver" "name" (printf "server-%d" $index) "values" $.Values.servers "heap" 25 "gaveUp" "FailJob" }}
{{- $_ := set $job "args" (list "--checkpoint-dir=checkpoints") }}
{{- $_ := set $job "mounts" (list (dict "name" "checkpoints" "mountPath" "/job/checkpoints")) }}
{{- $_ := set $job "volumes" (list (dict "name" "checkpoints" "persistentVolumeClaim" (dict "claimName" $claim))) }}
---
{{ include "hetvec.job" $job }}
---
{{ include "hetvec.claim" (dict "root" $ "role" "paramserver" "name" $claim "values" $.Values.servers.checkpoints) }}
{{- end }}
