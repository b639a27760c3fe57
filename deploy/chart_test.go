//go:build deploy

package deploy

import (
	"os/exec"
	"strings"
	"testing"
)

func render(t *testing.T, values string) *exec.Cmd {
	return command([]string{"HOME=" + t.TempDir()}, "helm", "template", "job", "chart", "--kube-version=1.31.0",
		"--set=image=hetvec,input.claim=data", "--set="+values)
}

func TestChartRefusesMistakes(t *testing.T) {
	for values, reason := range map[string]string{
		"image=":                         "set image",
		"input.claim=":                   "set either input.claim",
		"input.generate=100":             "set either input.claim",
		"worker.count=8":                 "worker",
		"workers.count=0":                "count",
		"servers.memory=4G":              "memory",
		"settings.dim=-1":                "dim",
		"settings.patience=20":           "patience",
		"settings.overwrite=true":        "would discard the checkpoints",
		"settings.out=elsewhere":         "settings.out is set by the chart",
		"settings.worker-memory=8GiB":    "settings.worker-memory is set by the chart",
		"result.path=../scratch":         "leaves its volume",
		"workers.placement.hostPID=true": "hostPID",
	} {
		mustRefuse(t, reason, render(t, values))
	}
}

func TestChartSharesOutAPodsMemory(t *testing.T) {
	manifests := mustRun(t, render(t, "workers.memory=10Gi,servers.memory=400Mi,coordinator.memory=2000Gi"))
	for _, want := range []string{"--memory=5120MiB", "GOMEMLIMIT, value: 6656MiB", "GOMEMLIMIT, value: 100MiB", "GOMEMLIMIT, value: 1843200MiB"} {
		if !strings.Contains(manifests, want) {
			t.Errorf("no container has %s", want)
		}
	}
}
