//go:build deploy

package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// kubelet stands in for the scheduler and a node. It runs a namespace's pods as local processes,
// stops those that are deleted, and reports their status, so that the real Job controller reacts.
type kubelet struct {
	*namespace
	// bin holds the programs of the image.
	bin, dir string
	subnet   string
	// slow makes workers crawl, so that a job lasts as long as the test needs on any machine.
	slow atomic.Bool
	// pending, unless nil, picks pods that are not yet scheduled.
	pending func(pod) bool

	mutex sync.Mutex
	runs  map[string]*run
}

// run is one pod's life on the node.
type run struct {
	pod
	ip string
	// Ending these sends SIGTERM and SIGKILL.
	evicted, killed context.Context
	evict, kill     context.CancelFunc
	// done is closed once the final status is reported. Then exit is set.
	done chan struct{}
	exit int
}

func newKubelet(n *namespace, bin string) *kubelet {
	subnet := fmt.Sprintf("127.%d.%d.", 1+rand.N(254), rand.N(256))
	return &kubelet{namespace: n, bin: bin, dir: n.t.TempDir(), subnet: subnet, runs: map[string]*run{}}
}

// start works until the test ends.
func (k *kubelet) start() {
	var running sync.WaitGroup
	running.Go(func() {
		for ctx := k.t.Context(); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			var list struct{ Items []pod }
			k.check(k.call("GET", k.path("pods"), nil, &list))
			for _, p := range list.Items {
				k.sync(p, &running)
			}
		}
	})
	k.t.Cleanup(func() {
		running.Wait()
		if k.t.Failed() {
			for name, r := range k.runs {
				k.t.Logf("%s ended with %d:\n%s", name, r.exit, tail(k.log(name)))
			}
		}
	})
}

// check lets pass an object that has just been deleted.
func (k *kubelet) check(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		k.t.Error(err)
	}
}

func (k *kubelet) sync(p pod, running *sync.WaitGroup) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	name, deleted := p.Metadata.Name, p.Metadata.DeletionTimestamp != ""
	switch r := k.runs[name]; {
	case deleted && p.ended():
		k.check(k.call("DELETE", k.path("pods", name), object{"gracePeriodSeconds": 0}, nil))
	case deleted && r != nil:
		r.evict()
	case !deleted && r == nil && (k.pending == nil || !k.pending(p)):
		r = &run{pod: p, ip: fmt.Sprint(k.subnet, 2+len(k.runs)), done: make(chan struct{})}
		if k.isBehindService(p) {
			r.ip = k.serviceIP()
		}
		r.evicted, r.evict = context.WithCancel(context.Background())
		r.killed, r.kill = context.WithCancel(k.t.Context())
		k.runs[name] = r
		running.Go(func() { k.runPod(r) })
	}
}

func (k *kubelet) runPod(r *run) {
	defer close(r.done)
	binding := object{"metadata": object{"name": r.Metadata.Name}, "target": object{"name": "local"}}
	k.check(k.call("POST", k.path("pods", r.Metadata.Name, "binding"), binding, nil))
	k.report(r, object{"phase": "Running", "podIP": r.ip, "podIPs": []object{{"ip": r.ip}}})
	status := object{"phase": "Succeeded", "conditions": []object{{"type": "Ready", "status": "False"}}}
	for _, group := range []struct {
		field      string
		containers []container
	}{{"initContainerStatuses", r.Spec.InitContainers}, {"containerStatuses", r.Spec.Containers}} {
		var statuses []object
		for _, c := range group.containers {
			if r.exit != 0 {
				break
			}
			if r.exit = k.runContainer(r, c); r.exit != 0 {
				status["phase"] = "Failed"
			}
			terminated := object{"exitCode": r.exit, "finishedAt": time.Now().Format(time.RFC3339)}
			statuses = append(statuses, object{"name": c.Name, "state": object{"terminated": terminated}})
		}
		status[group.field] = statuses
	}
	k.report(r, status)
}

func (k *kubelet) report(r *run, status object) {
	k.check(k.call("PATCH", k.path("pods", r.Metadata.Name, "status"), object{"status": status}, nil))
}

// runContainer returns the exit status.
func (k *kubelet) runContainer(r *run, c container) int {
	const cannotStart = 128
	cmd, err := k.prepare(r, c)
	if err == nil {
		err = k.startLogged(cmd, r.Metadata.Name)
	}
	if err != nil {
		k.t.Errorf("%s: %v", r.Metadata.Name, err)
		return cannotStart
	}
	defer context.AfterFunc(r.evicted, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
	defer context.AfterFunc(r.killed, func() { _ = cmd.Process.Kill() })()
	alive, end := context.WithCancel(k.t.Context())
	var watchers sync.WaitGroup
	watchers.Go(func() { k.watchReadiness(alive, r, c) })
	if r.Metadata.Labels[roleLabel] == "worker" {
		watchers.Go(func() { k.throttle(alive, cmd.Process) })
	}
	_ = cmd.Wait()
	end()
	watchers.Wait()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}

func (k *kubelet) startLogged(cmd *exec.Cmd, pod string) error {
	log, err := os.OpenFile(filepath.Join(k.dir, pod+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	return cmd.Start()
}

func (k *kubelet) log(pod string) string {
	text, _ := os.ReadFile(filepath.Join(k.dir, pod+".log"))
	return string(text)
}

// watchReadiness marks the pod Ready once both of its probes pass.
func (k *kubelet) watchReadiness(alive context.Context, r *run, c container) {
	client := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	passes := func(p probe) bool {
		response, err := client.Get(fmt.Sprintf("http://%s:%d%s", r.ip, c.port(p.HTTPGet.Port), p.HTTPGet.Path))
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	for ; alive.Err() == nil && c.ReadinessProbe != (probe{}); time.Sleep(100 * time.Millisecond) {
		if passes(c.LivenessProbe) && passes(c.ReadinessProbe) {
			k.report(r, object{"conditions": []object{{"type": "Ready", "status": "True"}}})
			return
		}
	}
}

func (k *kubelet) throttle(alive context.Context, process *os.Process) {
	for ; alive.Err() == nil && k.slow.Load(); time.Sleep(5 * time.Millisecond) {
		_ = process.Signal(syscall.SIGSTOP)
		time.Sleep(95 * time.Millisecond)
		_ = process.Signal(syscall.SIGCONT)
	}
}

func (k *kubelet) runOf(p pod) *run {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.runs[p.Metadata.Name]
}

// awaitExit returns the exit status of a pod that has started.
func (k *kubelet) awaitExit(p pod) int {
	r := k.runOf(p)
	select {
	case <-r.done:
	case <-time.After(patience):
		k.t.Fatalf("%s has not ended", p.Metadata.Name)
	}
	return r.exit
}

// awaitReady waits until count pods pass their probes.
func (k *kubelet) awaitReady(count int) {
	eventually(k.t, fmt.Sprint(count, " pods are ready"), func() bool {
		ready := 0
		for _, j := range k.jobs() {
			if ready += j.Status.Ready; j.end().Type != "" {
				k.t.Fatalf("%s has ended early: %+v", j.Metadata.Name, j.end())
			}
		}
		return ready == count
	})
}
