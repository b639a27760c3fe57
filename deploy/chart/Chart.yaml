apiVersion: v2
name: hetvec
description: One hetvec training job, with its coordinator, workers and parameter servers
type: application
version: 0.1.0
# For pod failure policies and for resizing an indexed Job.
kubeVersion: ">=1.31.0-0"
