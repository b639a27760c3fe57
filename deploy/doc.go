// Package deploy holds the container image, the Helm chart, the Compose project, and the
// dashboards and alerts. Its tests need Linux, the build tag "deploy" and the programs that
// docs/kubernetes.md lists.
package deploy
