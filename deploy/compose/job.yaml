# Settings for every role. The keys are flag names: see `hetvec coordinator --help`.
model: metapath2vec
checkpoint-every: 1m
# Lets Prometheus see the final values.
linger: 15s
