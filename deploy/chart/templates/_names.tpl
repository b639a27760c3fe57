{{/*
The start of every object's name. A release's name may be too long for that, or hold dots, which
a Service's may not. The prefix lets it begin with a digit, and the hash keeps shortened names apart.
*/}}
{{- define "hetvec.name" -}}
{{- $name := printf "hetvec-%s" .Release.Name -}}
{{- if or (gt (len $name) 40) (contains "." $name) -}}
{{- $name = printf "%s-%s" ($name | replace "." "-" | trunc 33) (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{/* No version is among these, since a Job's pods cannot be changed. */}}
{{- define "hetvec.labels" -}}
app.kubernetes.io/name: hetvec
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "hetvec.resultClaim" -}}
{{- .Values.result.claim | default (printf "%s-result" (include "hetvec.name" .)) -}}
{{- end -}}

{{- define "hetvec.resultPath" -}}
{{- .Values.result.path | default .Release.Name -}}
{{- end -}}

{{/* Takes a mount's folder and a path that must stay within it. */}}
{{- define "hetvec.within" -}}
{{- if has ".." (splitList "/" (last .)) -}}
{{- fail (printf "the %s path %q leaves its volume" (first .) (last .)) -}}
{{- end -}}
{{- join "/" . | clean -}}
{{- end -}}

{{/* Takes a memory value and a percentage, and gives that share in the form 512MiB. */}}
{{- define "hetvec.share" -}}
{{- $mebibytes := mul (regexFind "^[0-9]+" (first .) | atoi) (hasSuffix "Gi" (first .) | ternary 1024 1) -}}
{{- div (mul $mebibytes (last .)) 100 }}MiB
{{- end -}}

{{/* Takes a map, and gives it as YAML whose values are all text. */}}
{{- define "hetvec.texts" -}}
{{- range $key, $value := . }}
{{ toJson $key }}: {{ kindIs "string" $value | ternary $value (toJson $value) | toJson }}
{{- end -}}
{{- end -}}
