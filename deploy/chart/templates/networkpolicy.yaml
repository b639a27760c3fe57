{{- if .Values.networkPolicy.enabled }}
{{- $job := list (dict "podSelector" (dict "matchLabels" (include "hetvec.labels" . | fromYaml))) }}
{{- $gossip := add .Values.port 1 }}
{{- $ports := list (dict "protocol" "TCP" "port" .Values.port) (dict "protocol" "TCP" "port" $gossip) (dict "protocol" "UDP" "port" $gossip) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "hetvec.name" . }}
  labels:
    {{- include "hetvec.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "hetvec.labels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ toJson $job }}
      ports: {{ toJson $ports }}
    {{- /* A rule with an empty list of peers would admit everyone. */}}
    {{- with .Values.networkPolicy.metricsFrom }}
    - from: {{ toJson . }}
      ports: [{protocol: TCP, port: {{ add $.Values.port 2 }}}]
    {{- end }}
  egress:
    - to: {{ toJson $job }}
      ports: {{ toJson $ports }}
    # DNS, which may be a pod or a cache on the node.
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
{{- end }}
