# A pod for `kubectl cp`, which needs a running container with tar. Delete it before training:
# while it runs, it ties a ReadWriteOnce volume to its node.
apiVersion: v1
kind: Pod
metadata:
  name: hetvec-files
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: files
      image: busybox:1.37
      command: [sleep, "86400"]
      resources:
        limits: {cpu: 500m, memory: 256Mi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: data, mountPath: /data}
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: hetvec-data}
