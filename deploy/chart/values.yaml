# Build deploy/Dockerfile, push it where the cluster can pull it, and give its full name.
image: ""
imagePullPolicy: IfNotPresent
# Names of Secrets.
imagePullSecrets: []

# Set either claim or generate.
input:
  # A PersistentVolumeClaim that holds the graph. Only the coordinator mounts it, read-only.
  claim: ""
  # Folders, tables or a prepared file, within the claim.
  paths: [graph]
  # For a trial: train on a made-up graph with this many authors.
  generate: 0

result:
  # A PersistentVolumeClaim, which may be the input's. If empty, the chart makes one.
  claim: ""
  # The folder within the claim. If empty, it is the release's name.
  path: ""
  size: 10Gi
  storageClass: ""

# The job file: flags of any role by name, such as model, metapath and dim.
# A file in the input's claim is input/FILE, and one in the result's is result/FILE.
settings:
  # Covers a new node, a volume's move to it, and the coordinator's reading of the graph.
  patience: 20m
  # Covers pods that start after the coordinator has refused its input.
  farewell: 2m

# For each role, cpu and memory are both request and limit. Memory is a whole number of Mi or Gi.
# placement takes nodeSelector, affinity, tolerations, topologySpreadConstraints and priorityClassName.
coordinator:
  cpu: 1
  memory: 2Gi
  placement: {}

workers:
  count: 2
  cpu: 2
  # Half is for rounds. At dim 128, 2Gi holds every row of 490,000 nodes. A larger graph trains
  # in it too, but with many times the traffic: see docs/sizing.md.
  memory: 2Gi
  # Room on the node for a copy of the graph.
  scratch: 1Gi
  placement: {}

servers:
  count: 2
  cpu: 1
  memory: 4Gi
  # Each server has a claim of its own, which at times holds three copies of its shard.
  checkpoints:
    size: 12Gi
    storageClass: ""
  placement: {}

# Crashes allowed to each pod. Evictions do not count.
retries: 4
# Time for an evicted pod to secure its work, which can mean a whole checkpoint.
graceSeconds: 120
# Ends whatever is left, including pods that were never scheduled.
deadlineSeconds: 604800

# A Secret whose key "secret" has at least 16 characters. If empty, the chart makes one.
existingSecret: ""

# Calls use this port, gossip the next, and metrics and probes the one after.
port: 7400

networkPolicy:
  enabled: true
  # Who may read metrics, as NetworkPolicy peers. If empty, nobody may.
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}

# Needs the Prometheus Operator.
podMonitor:
  enabled: false
  interval: 15s
  # Those that your Prometheus selects PodMonitors by.
  labels: {}

podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
