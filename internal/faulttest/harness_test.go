//go:build faults && linux

// Package faulttest breaks clusters of real processes. Run it with -tags faults.
package faulttest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/generate"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/heldout"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/membership/porttest"
	"github.com/hetvec/hetvec/internal/result"
)

// deadline bounds every wait, so that a hang is a failure.
const deadline = 2 * time.Minute

var (
	program, graphFile string
	academic           *graph.Graph
	areas              []int
	// alone is how the job comes out in one process.
	alone quality

	settings = []string{"--metapath=author-paper-venue-paper-author", "--dim=32", "--walks=100", "--length=40"}
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "hetvec-faults-")
	if err == nil {
		err = setUp(dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		log.Print(err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func setUp(dir string) (err error) {
	program, graphFile = filepath.Join(dir, "hetvec"), filepath.Join(dir, "academic.hetvec")
	build := exec.Command("go", "build", "-o", program)
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build.Args = append(build.Args, "-race")
	}
	build.Dir = "../../cmd/hetvec"
	academic, areas = generate.Graph(1000, 1)
	if _, err := academic.Save(graphFile); err != nil {
		return err
	}
	out := filepath.Join(dir, "alone")
	for _, cmd := range []*exec.Cmd{build, exec.Command(program, append([]string{"train", graphFile, "--out", out, "--threads=1"}, settings...)...)} {
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	alone, err = measure(out)
	return err
}

type quality struct {
	tokens        int64
	microF1, loss float64
}

func measure(dir string) (quality, error) {
	r, err := result.Open(dir)
	if err != nil {
		return quality{}, err
	}
	defer r.Close()
	var data []float32
	var labels []int
	for node, area := range areas {
		if area >= 0 {
			data, labels = append(data, r.Vectors.Row(node)...), append(labels, area)
		}
	}
	loss, err := heldout.Loss(academic, r)
	return quality{r.Run.Tokens, eval.MicroF1(kernel.View(data, len(labels), r.Vectors.Cols), labels, 0.5), loss}, err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for began := time.Now(); !happened(); time.Sleep(time.Millisecond) {
		if time.Since(began) > deadline {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// process is a running program and its log.
type process struct {
	*exec.Cmd
	t      *testing.T
	exited chan struct{}

	mutex sync.Mutex
	log   bytes.Buffer
	read  int
}

// start runs a command in its own process group, which ends with the test.
func start(t *testing.T, dir string, env []string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	p := &process{Cmd: exec.CommandContext(ctx, args[0], args[1:]...), t: t, exited: make(chan struct{})}
	p.Dir, p.Stderr, p.SysProcAttr = dir, p, &syscall.SysProcAttr{Setpgid: true}
	p.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "HETVEC_") })
	p.Env = append(p.Env, env...)
	must(t, p.Start())
	go func() {
		_ = p.Wait() // which also waits for any child that holds the log open
		close(p.exited)
	}()
	t.Cleanup(func() {
		if !p.hasExited() {
			_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL)
		}
		cancel()
		if <-p.exited; t.Failed() || strings.Contains(p.text(), "DATA RACE") {
			t.Errorf("%s: %v\n%s", args[1:], p.ProcessState, p.text())
		}
	})
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.log.Write(data)
}

func (p *process) text() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.log.String()
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// awaitLog waits for a pattern after the last one awaited, and returns its last group.
func (p *process) awaitLog(pattern string) (found string) {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	eventually(p.t, pattern, func() bool {
		exited, text := p.hasExited(), p.text()[p.read:]
		at := expression.FindStringSubmatchIndex(text)
		if at == nil && exited {
			p.t.Fatalf("%s ended without logging %q", p.Args[1], pattern)
		}
		if at != nil {
			found, p.read = text[at[len(at)-2]:at[len(at)-1]], p.read+at[1]
		}
		return at != nil
	})
	return found
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	must(p.t, p.Process.Signal(signal))
}

func (p *process) kill() {
	p.t.Helper()
	if err := p.Process.Kill(); !errors.Is(err, os.ErrProcessDone) {
		must(p.t, err)
	}
	<-p.exited
}

// expectExit waits for an exit status, and for a message somewhere in the log.
func (p *process) expectExit(code int, message string) {
	p.t.Helper()
	eventually(p.t, p.Args[1]+" to exit", p.hasExited)
	if p.ProcessState.ExitCode() != code || !strings.Contains(p.text(), message) {
		p.t.Fatalf("%s ended with %v, but should give %d and %q", p.Args[1:], p.ProcessState, code, message)
	}
}

// job is a cluster of two servers, each role in a folder of its own.
type job struct {
	t    *testing.T
	root string
	env  []string
	join string
	// host, unless nil, gives the command that runs a role on its host.
	host  func(name string) []string
	roles map[string]*process
}

func newJob(t *testing.T) *job {
	t.Parallel()
	return &job{t: t, root: t.TempDir(), join: porttest.Address(t), roles: map[string]*process{}, env: []string{
		"HETVEC_SECRET=the secret of " + t.Name(), "HETVEC_TIMEOUT=2s", "HETVEC_PATIENCE=1m", "HETVEC_CHECKPOINT_EVERY=50ms", "HETVEC_THREADS=1",
	}}
}

// start runs a role: coordinator, train, or a name that begins with server or worker.
func (j *job) start(name string, flags ...string) *process {
	j.t.Helper()
	args := []string{"worker", "--join", j.join}
	switch {
	case name == "coordinator":
		args = append([]string{name, graphFile, "--out=out", "--workers=2", "--servers=2", "--listen", j.join}, settings...)
	case name == "train":
		args = append([]string{name, graphFile, "--out=out"}, settings...)
	case strings.HasPrefix(name, "server"):
		args[0] = "paramserver"
	}
	command := []string{program}
	if j.host != nil {
		command = append(j.host(name), program)
	}
	must(j.t, os.MkdirAll(j.path(name), 0o777))
	_, again := j.roles[name]
	j.roles[name] = start(j.t, j.path(name), j.env, slices.Concat(command, args, flags)...)
	if name == "coordinator" && !again {
		j.roles[name].awaitLog("listening")
	}
	return j.roles[name]
}

func (j *job) path(parts ...string) string { return filepath.Join(j.root, filepath.Join(parts...)) }

var everyRole = []string{"coordinator", "server0", "server1", "worker0", "worker1"}

// underWay starts every role, and returns the coordinator once there are two checkpoints.
func (j *job) underWay(coordinatorFlags ...string) *process {
	j.t.Helper()
	coordinator := j.start("coordinator", coordinatorFlags...)
	for _, name := range everyRole[1:] {
		j.start(name)
	}
	coordinator.awaitLog("checkpoint written number=2 ")
	return coordinator
}

// freezeInCheckpoint stops a server that is part of the way through writing its file.
func (j *job) freezeInCheckpoint(name string) {
	j.t.Helper()
	writing := func() bool {
		partial, _ := filepath.Glob(j.path(name, "shards", "*.partial"))
		return len(partial) > 0
	}
	for !j.roles[name].hasExited() {
		if !writing() {
			time.Sleep(50 * time.Microsecond)
			continue
		}
		if j.roles[name].signal(syscall.SIGSTOP); writing() {
			return
		}
		j.roles[name].signal(syscall.SIGCONT)
	}
	j.t.Fatal("the job ended before a checkpoint was caught")
}

// expectFinished waits for every role but those lost to succeed, and checks the result.
func (j *job) expectFinished(lost ...string) {
	j.t.Helper()
	for name, role := range j.roles {
		if !slices.Contains(lost, name) {
			role.expectExit(0, "")
		}
	}
	outs, _ := filepath.Glob(j.path("*", "out"))
	got, err := measure(outs[0])
	must(j.t, err)
	if got.tokens != alone.tokens || !(got.microF1 > alone.microF1-0.02) || !(got.loss < 1.1*alone.loss) {
		j.t.Errorf("the result is %+v, and %+v in one process", got, alone)
	}
	if left, _ := filepath.Glob(j.path("*", "*", "*.shard")); len(left) > 0 {
		j.t.Errorf("checkpoints outlived the result: %v", left)
	}
}

// expectCheckpointIntact exports from the folders alone.
func (j *job) expectCheckpointIntact() {
	j.t.Helper()
	start(j.t, j.root, nil, program, "export", "coordinator/out", "--format=tsv", "--out=vectors.tsv",
		"--checkpoint-dir=server0/shards", "--checkpoint-dir=server1/shards").expectExit(0, "wrote")
}

func (j *job) secret() string { return strings.TrimPrefix(j.env[0], "HETVEC_SECRET=") }

func (j *job) status() *coordinator.Status {
	j.t.Helper()
	status, err := coordinator.AskStatus(j.t.Context(), membership.Options{Join: j.join, Secret: j.secret()})
	must(j.t, err)
	time.Sleep(10 * time.Millisecond)
	return status
}
