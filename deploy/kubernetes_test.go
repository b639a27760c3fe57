//go:build deploy

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/membership/porttest"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/wire"
)

func TestKubernetes(t *testing.T) {
	bin := t.TempDir()
	mustRun(t, exec.Command("go", "build", "-o", bin, "../cmd/hetvec"))
	cluster := startControlPlane(t)

	// The stories spend most of their time waiting, so they overlap however few cores there are.
	var stories sync.WaitGroup
	for name, story := range map[string]func(*kubelet){
		"admission": admission, "evictions": evictions, "crash": crash, "trial": trial,
		"bad-input": badInput, "misspelt": misspeltSetting, "no-room": noRoom,
	} {
		stories.Go(func() { t.Run(name, func(t *testing.T) { story(newKubelet(cluster.newNamespace(t, name), bin)) }) })
	}
	stories.Wait()
}

// release is the chart with some values. By default it has 5 pods in 4 Jobs.
type release struct {
	*kubelet
	title  string
	values object
}

func newRelease(k *kubelet, title string, values object) *release {
	values["image"], values["port"] = "hetvec", porttest.Find(k.t)
	return &release{k, title, values}
}

func (r *release) install(flags ...string) *exec.Cmd {
	values, err := json.Marshal(r.values)
	must(r.t, err)
	return r.helm(append([]string{"upgrade", "--install", r.title, "chart", "--values=" + writeFile(r.t, r.dir, "values.json", string(values))}, flags...)...)
}

func (k *kubelet) hetvec(args ...string) string {
	return mustRun(k.t, command(nil, filepath.Join(k.bin, "hetvec"), args...))
}

func admission(k *kubelet) {
	t := k.t
	mustRefuse(t, `violates PodSecurity "restricted`, k.kubectl("run", "plain", "--image=hetvec"))
	mustRun(t, k.kubectl("create", "--filename=kubernetes"))
	mustRun(t, k.kubectl("delete", "pod", "hetvec-files"))

	// The longest name that Helm allows, in a form that no Service may have, and text that looks like something else.
	r := newRelease(k, "1."+strings.Repeat("0", 51), object{
		"input":            object{"claim": "1e3"},
		"result":           object{"claim": "true"},
		"existingSecret":   "007",
		"imagePullSecrets": []string{"null"},
		"podAnnotations":   object{"no": false, "note": "a: b\n{{ c }}"},
		"workers":          object{"count": 11, "cpu": "500m", "placement": object{"nodeSelector": object{"pool": "1"}}},
		"servers":          object{"checkpoints": object{"storageClass": "0x10"}},
		"networkPolicy":    object{"metricsFrom": []object{}},
	})
	mustRun(t, r.install())
	eventually(t, "all pods are admitted", func() bool { return len(k.pods("")) == 1+11+2 })
	if notes := k.pods("worker")[0].Metadata.Annotations; notes["no"] != "false" || notes["note"] != "a: b\n{{ c }}" {
		t.Errorf("the annotations are %q", notes)
	}
	if rules := mustRun(t, k.kubectl("get", "networkpolicy", "--output=jsonpath={..ingress[*].ports[*].protocol}")); rules != "TCP TCP UDP" {
		t.Errorf("with nobody allowed to read metrics, the open ports are %s", rules)
	}

	mustRun(t, k.helm("uninstall", r.title, "--cascade=foreground", "--wait"))
	if pods := k.pods(""); len(pods) > 0 {
		t.Errorf("uninstalling has returned with %d pods left, which a new release would meet", len(pods))
	}
	var claims struct{ Items []struct{ Metadata metadata } }
	must(t, k.call("GET", k.path("persistentvolumeclaims"), nil, &claims))
	if kept := slices.DeleteFunc(claims.Items, func(c struct{ Metadata metadata }) bool { return c.Metadata.DeletionTimestamp != "" }); len(kept) != 3 {
		t.Errorf("the user's claim and both servers' should be left, but there are %v", kept)
	}
	mustRun(t, r.install())
}

// evictions takes one job through everything that it should survive, with Prometheus watching.
func evictions(k *kubelet) {
	t, data := k.t, k.claimFolder("hetvec-data")
	const graph, out = `my: "graph" $(HETVEC_SECRET) #1`, "{{ .Values }}/no"
	k.hetvec("generate", "--authors=2000", "--out="+filepath.Join(data, graph))
	mustRun(t, k.kubectl("create", "--filename=kubernetes/data-claim.yaml", "--filename="+writeFile(t, k.dir, "crd.yaml", podMonitorDefinition)))
	mustRun(t, k.kubectl("wait", "--for=condition=Established", "crd/podmonitors.monitoring.coreos.com"))
	const authors, walks, length = 2000, 150, 80
	r := newRelease(k, "papers", object{
		"input":      object{"claim": "hetvec-data", "paths": []string{graph}},
		"result":     object{"claim": "hetvec-data", "path": out},
		"podMonitor": object{"enabled": true, "interval": "500ms"},
		"settings": object{
			"metapath": []string{"author-paper-venue-paper-author"}, "walks": walks, "length": length, "seed": 12345678,
			"threads": 1, "round-tokens": 50000, "checkpoint-every": "2s",
		},
	})
	k.slow.Store(true)
	k.start()
	mustRun(t, r.install())
	k.awaitReady(5)
	m := startMonitor(k.namespace)
	m.await("hetvec_reading_input == 0")
	m.await("hetvec_checkpoints_total > 0 and rate(hetvec_tokens_total[2s]) > 0")

	// The new worker can join only if the upgrade has kept the Secret.
	mustRun(t, r.install("--set=workers.count=3"))
	k.awaitReady(6)
	m.await("hetvec_workers == 3")

	evictAndAwaitRerun(k, "worker", "paramserver")
	m.discover()
	m.await("hetvec_recoveries_total > 0")
	m.await(`ALERTS{alertname="HetvecServerLost", training="evictions/papers"}`)
	evictAndAwaitRerun(k, "coordinator")
	k.slow.Store(false)

	for _, j := range k.awaitEnd("Complete") {
		if j.Status.Failed > 0 {
			t.Errorf("an eviction has counted as a failure of %s", j.Metadata.Name)
		}
	}
	if log := k.log(k.pods("coordinator")[0].Metadata.Name); !strings.Contains(log, "resuming") {
		t.Errorf("the second coordinator began afresh:\n%s", log)
	}
	run, err := result.ReadRun(filepath.Join(data, out))
	must(t, err)
	if run.Tokens != authors*walks*length || run.Workers != 3 || run.Servers != 2 || run.Settings.Seed != 12345678 {
		t.Errorf("the run has %d tokens, %d workers, %d servers and seed %d", run.Tokens, run.Workers, run.Servers, run.Settings.Seed)
	}
	checkLearned(k, filepath.Join(data, out), filepath.Join(data, graph, "labels", "author.tsv"))
	m.checkDashboards("evictions/papers")
}

func evictAndAwaitRerun(k *kubelet, roles ...string) {
	before := len(k.pods(""))
	var victims []pod
	for _, role := range roles {
		victims = append(victims, k.pods(role)[0])
		k.evict(victims[len(victims)-1])
	}
	for _, victim := range victims {
		if exit := k.awaitExit(victim); exit != fault.ExitInterrupted {
			k.t.Fatalf("evicted, %s ended with %d", victim.Metadata.Name, exit)
		}
	}
	eventually(k.t, fmt.Sprint(roles, " are rerun"), func() bool {
		return len(slices.DeleteFunc(k.pods(""), func(p pod) bool { return p.Status.Phase != "Running" })) == before
	})
	k.awaitReady(before)
}

func checkLearned(k *kubelet, dir, labels string) {
	var types []struct {
		Scores []struct {
			MicroF1 float64 `json:"micro_f1"`
		}
	}
	must(k.t, json.Unmarshal([]byte(k.hetvec("eval", "classify", dir, "--labels="+labels, "--json")), &types))
	if score := types[0].Scores[0].MicroF1; score < 0.8 {
		k.t.Errorf("Micro-F1 on eight planted classes is %.3f", score)
	}
}

// crash ends a server as running out of memory would.
func crash(k *kubelet) {
	k.slow.Store(true)
	k.start()
	settings := object{"walks": 200, "threads": 1, "round-tokens": 20000, "checkpoint-every": "200ms"}
	mustRun(k.t, newRelease(k, "crash", object{"input": object{"generate": 300}, "settings": settings}).install())
	k.awaitReady(5)
	log := func() string { return k.log(k.pods("coordinator")[0].Metadata.Name) }
	eventually(k.t, "there is a checkpoint", func() bool { return strings.Contains(log(), "checkpoint written") })
	k.runOf(k.pods("paramserver")[0]).kill()
	k.slow.Store(false)
	failures := 0
	for _, j := range k.awaitEnd("Complete") {
		failures += j.Status.Failed
	}
	if failures != 1 || !strings.Contains(log(), "resuming") {
		k.t.Errorf("one failure and a resumption were due, but there were %d failures", failures)
	}
}

// noRoom schedules the workers only when the others have given up, so that nobody can tell them.
func noRoom(k *kubelet) {
	var room atomic.Bool
	k.pending = func(p pod) bool { return !room.Load() && p.Metadata.Labels[roleLabel] == "worker" }
	k.start()
	mustRun(k.t, newRelease(k, "full", object{"input": object{"generate": 300}, "settings": object{"patience": "2s"}}).install())
	eventually(k.t, "the coordinator has given up", func() bool { return slices.ContainsFunc(k.pods("coordinator"), pod.ended) })
	room.Store(true)
	k.awaitEnd("Failed")
	if pods := k.pods(""); len(pods) != 5 {
		k.t.Errorf("no pod should be rerun, but there are %d", len(pods))
	}
}

// trial is the one command of the manual.
func trial(k *kubelet) {
	k.start()
	r := newRelease(k, "trial", object{"input": object{"generate": 300}, "settings": object{"walks": 10}})
	mustRun(k.t, r.install())
	k.awaitEnd("Complete")
	_, err := os.Stat(filepath.Join(k.claimFolder("hetvec-trial-result"), "trial", "vectors.npy"))
	must(k.t, err)
}

// badInput fails at the coordinator before any other pod has started. Then it is put right.
func badInput(k *kubelet) {
	t := k.t
	var late atomic.Bool
	late.Store(true)
	k.pending = func(p pod) bool { return late.Load() && p.Metadata.Labels[roleLabel] != "coordinator" }
	k.start()
	mustRun(t, k.kubectl("create", "--filename=kubernetes/data-claim.yaml"))
	r := newRelease(k, "typo", object{"input": object{"claim": "hetvec-data"}, "settings": object{"walks": 10}})
	mustRun(t, r.install())
	eventually(t, "the coordinator has started", func() bool {
		return slices.ContainsFunc(k.pods("coordinator"), func(p pod) bool { return k.log(p.Metadata.Name) != "" })
	})
	time.Sleep(3 * wire.MaxBackoff) // longer than a coordinator without --farewell would wait
	late.Store(false)
	checkFailedAtOnce(k, "input/graph")

	k.hetvec("generate", "--authors=300", "--out="+filepath.Join(k.claimFolder("hetvec-data"), "graph"))
	mustRefuse(t, "immutable", r.install("--set=settings.dim=16"))
	mustRun(t, k.kubectl("delete", "jobs", "--selector=app.kubernetes.io/instance=typo", "--cascade=foreground"))
	mustRun(t, r.install("--set=settings.dim=16"))
	k.awaitEnd("Complete")
}

func misspeltSetting(k *kubelet) {
	k.start()
	mustRun(k.t, newRelease(k, "typo", object{"input": object{"generate": 300}, "settings": object{"dimm": 64}}).install())
	checkFailedAtOnce(k, "there is no flag --dimm")
}

func checkFailedAtOnce(k *kubelet, message string) {
	for _, j := range k.awaitEnd("Failed") {
		if j.end().Reason != "PodFailurePolicy" {
			k.t.Errorf("%s has failed by %s", j.Metadata.Name, j.end().Reason)
		}
	}
	if pods := k.pods("coordinator"); len(pods) != 1 {
		k.t.Errorf("the coordinator was run %d times", len(pods))
	}
	for _, p := range append(k.pods("coordinator"), k.pods("paramserver")...) {
		if exit, log := k.awaitExit(p), k.log(p.Metadata.Name); exit != fault.ExitBadInput || !strings.Contains(log, message) {
			k.t.Errorf("%s ended with %d and without naming %q", p.Metadata.Name, exit, message)
		}
	}
}
