# A volume for graphs and results.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hetvec-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
