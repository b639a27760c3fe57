{{/*
The job file, as JSON. Users' text goes here and never into arguments or variables, where
Kubernetes would expand $(NAME). Paths are relative to the working folder.
*/}}
{{- define "hetvec.jobFile" -}}
{{- $input := .Values.input -}}
{{- if eq (empty $input.claim) (empty $input.generate) -}}
{{- fail "set either input.claim, to the claim that holds the graph, or input.generate for a trial" -}}
{{- end -}}
{{- if hasKey .Values.settings "overwrite" -}}
{{- fail "settings.overwrite would discard the checkpoints at every eviction; choose another result.path" -}}
{{- end -}}
{{- range list "graph" "out" "workers" "servers" "memory" "worker-memory" "join" "listen" "advertise" "metrics" "secret-file" "checkpoint-dir" "config" -}}
{{- if hasKey $.Values.settings . -}}
{{- fail (printf "settings.%s is set by the chart; see values.yaml for the value to use" .) -}}
{{- end -}}
{{- end -}}
{{- $graph := list -}}
{{- range empty $input.claim | ternary (list "graph") $input.paths -}}
{{- $graph = append $graph (include "hetvec.within" (list "input" .)) -}}
{{- end -}}
{{- $out := include "hetvec.within" (list "result" (include "hetvec.resultPath" .)) -}}
{{- merge (dict "graph" $graph "out" $out "servers" .Values.servers.count) .Values.settings | toJson -}}
{{- end -}}

{{/*
What the Jobs of all roles share. It takes:
  root, role, name   the chart's context, the command, and the end of the Job's name
  values             the role's cpu, memory and placement
  heap               the percentage of memory for Go's heap; rows of parameters lie outside it
  gaveUp             what exit status 1 does: FailJob or FailIndex
  spec, args, env, mounts, volumes, initContainers   additions, all optional
*/}}
{{- define "hetvec.job" -}}
{{- $values := .root.Values -}}
{{- $name := include "hetvec.name" .root -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-{{ .name }}
  labels:
    {{- include "hetvec.labels" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .role }}
spec:
  {{- .spec | default (dict "backoffLimit" $values.retries) | toYaml | nindent 2 }}
  activeDeadlineSeconds: {{ int64 $values.deadlineSeconds }}
  # A replacement must not start while the old pod is writing its checkpoint.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # Asked to stop, as by `kubectl delete pod`.
      - action: Ignore
        onExitCodes: {operator: In, values: [130]}
      # Bad input or settings.
      - action: FailJob
        onExitCodes: {operator: In, values: [3]}
      # The job failed, or this process ran out of patience. A rerun would wait for peers that have left.
      - action: {{ .gaveUp }}
        onExitCodes: {operator: In, values: [1]}
  template:
    metadata:
      labels:
        {{- include "hetvec.labels" .root | nindent 8 }}
        app.kubernetes.io/component: {{ .role }}
      annotations:
        # Here it cannot change under a running job, as it could in a ConfigMap.
        hetvec/job: {{ include "hetvec.jobFile" .root | toJson }}
        {{- include "hetvec.texts" $values.podAnnotations | indent 8 }}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: {{ int64 $values.graceSeconds }}
      automountServiceAccountToken: false
      # The variables of a Service named hetvec-* would be read as flags.
      enableServiceLinks: false
      securityContext: {{ toJson $values.podSecurityContext }}
      {{- with $values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ toJson . }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := .values.placement }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- with .initContainers }}
      initContainers:
        {{- range . }}
        - name: {{ first . }}
          args: {{ toJson . }}
          {{- include "hetvec.container" $ | nindent 10 }}
          volumeMounts: [{name: input, mountPath: /job/input}]
        {{- end }}
      {{- end }}
      containers:
        - name: {{ .role }}
          {{- include "hetvec.container" . | nindent 10 }}
          args:
            - {{ .role }}
            - --config=settings/job.yaml
            - --listen=[$(POD_IP)]:{{ $values.port }}
            - --metrics=[$(POD_IP)]:{{ add $values.port 2 }}
            {{- if ne .role "coordinator" }}
            - --join={{ $name }}-coordinator:{{ $values.port }}
            {{- end }}
            {{- range .args }}
            - {{ toJson . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: HETVEC_SECRET
              valueFrom:
                secretKeyRef: {name: {{ $values.existingSecret | default $name | toJson }}, key: secret}
            - {name: GOMEMLIMIT, value: {{ include "hetvec.share" (list .values.memory .heap) }}}
            - {name: TMPDIR, value: scratch}
            {{- range .env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ add $values.port 2 }}}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          # Lenient, since these pods use all the CPU they have.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 4
          volumeMounts:
            - {name: settings, mountPath: /job/settings, readOnly: true}
            - {name: scratch, mountPath: /job/scratch}
            {{- range .mounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: settings
          downwardAPI:
            items:
              - path: job.yaml
                fieldRef: {fieldPath: "metadata.annotations['hetvec/job']"}
        - {name: scratch, emptyDir: {}}
        {{- range .volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end -}}

{{- define "hetvec.container" -}}
image: {{ required "set image to the name under which you pushed deploy/Dockerfile's image" .root.Values.image | toJson }}
imagePullPolicy: {{ .root.Values.imagePullPolicy }}
command: [hetvec]
workingDir: /job
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources:
  {{- $limits := dict "cpu" (toString .values.cpu) "memory" .values.memory }}
  # Go takes its number of threads from the limit.
  limits: {{ toJson $limits }}
  {{- with .values.scratch }}{{ $_ := set $limits "ephemeral-storage" . }}{{ end }}
  requests: {{ toJson $limits }}
{{- end -}}

{{/* Takes root, role, name, and values with size and storageClass. */}}
{{- define "hetvec.claim" -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .name }}
  labels:
    {{- include "hetvec.labels" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .role }}
  annotations:
    # Uninstalling must lose neither a result nor the means to resume.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .values.storageClass }}
  storageClassName: {{ toJson . }}
  {{- end }}
  resources:
    requests: {storage: {{ toJson .values.size }}}
{{- end -}}
