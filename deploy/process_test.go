//go:build deploy

package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience only ends a test that would hang. Nothing is expected to take nearly so long.
const patience = 3 * time.Minute

func TestMain(m *testing.M) {
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "helm", "kubectl", "prometheus", "promtool"} {
		if _, err := exec.LookPath(program); err != nil {
			fmt.Fprintf(os.Stderr, "these tests need %s on PATH: see docs/kubernetes.md\n", program)
			os.Exit(1)
		}
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	began := time.Now()
	for ; !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatalf("waited in vain until %s", what)
		}
	}
	t.Logf("%s, after %.1f s", what, time.Since(began).Seconds())
}

// command sees none of the user's variables, so that no real cluster or proxy can be reached by
// mistake, and it dies with the test even if that is killed.
func command(env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append([]string{}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func mustRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var problems strings.Builder
	cmd.Stderr = &problems
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &problems)
	}
	return string(output)
}

func mustRefuse(t *testing.T, reason string, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), reason) {
		t.Errorf("%s should fail with %q, but gave: %v\n%.2000s", cmd, reason, err, output)
	}
}

// startServer runs a program until the test ends.
func startServer(t *testing.T, program string, args ...string) {
	cmd := command(nil, program, args...)
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if cmd.ProcessState.Exited() {
			t.Errorf("%s stopped by itself:\n%s", program, tail(log.String()))
		}
	})
}

func tail(log string) string { return log[max(0, len(log)-3000):] }
