{{- $workers := .Values.workers }}
{{- /* Indexed, so that a worker that gives up takes no other with it, and so that the count can change. */}}
{{- $spec := dict "completionMode" "Indexed" "completions" $workers.count "parallelism" $workers.count "backoffLimitPerIndex" .Values.retries }}
{{- $args := list (printf "--memory=%s" (include "hetvec.share" (list $workers.memory 50))) }}
{{ include "hetvec.job" (dict "root" . "role" "worker" "name" "workers" "values" $workers "heap" 65 "gaveUp" "FailIndex" "spec" $spec "args" $args) }}
