//go:build faults && linux

package faulttest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/membership/porttest"
	"github.com/hetvec/hetvec/internal/wire"
)

func TestKilledRoleIsReplaced(t *testing.T) {
	for _, victims := range [][]string{{"server1"}, {"coordinator"}, everyRole} {
		for _, inCheckpoint := range []bool{false, true} {
			t.Run(fmt.Sprint(len(victims), victims[0], " in checkpoint ", inCheckpoint), func(t *testing.T) {
				j := newJob(t)
				j.underWay()
				if inCheckpoint {
					j.freezeInCheckpoint("server1")
				}
				for _, name := range victims {
					j.roles[name].kill()
				}
				_ = j.roles["server1"].Process.Signal(syscall.SIGCONT) // if it is still there
				j.expectCheckpointIntact()
				for _, name := range victims {
					j.start(name)
				}
				j.roles["coordinator"].awaitLog("resuming")
				j.expectFinished()
			})
		}
	}
}

func TestKilledWorkersShareGoesToALateJoiner(t *testing.T) {
	j := newJob(t)
	coordinator := j.underWay()
	j.roles["worker0"].kill()
	j.freezeInCheckpoint("server0")
	j.roles["worker1"].kill()
	j.roles["server0"].signal(syscall.SIGCONT)
	j.start("worker2")
	j.expectFinished("worker0", "worker1")
	if strings.Contains(coordinator.text(), "resuming") {
		t.Error("losing workers cost a return to a checkpoint")
	}
}

func TestPausedWorkerLosesItsLeasesAndIsFenced(t *testing.T) {
	j := newJob(t)
	coordinator := j.start("coordinator", "--checkpoint-every=1h", "--workers=1", "--round-tokens=100000")
	j.start("server0")
	j.start("server1")
	paused := j.start("worker0")
	eventually(t, "training", func() bool { return j.status().Progress.Tokens > 0 })
	paused.signal(syscall.SIGSTOP)
	coordinator.awaitLog("member lost.*did not answer a ping")
	j.start("worker1")
	coordinator.awaitLog("lease reassigned")
	paused.signal(syscall.SIGCONT)
	j.expectFinished()
}

func TestWorkerPausedToTheEndHoldsNobodyUp(t *testing.T) {
	j := newJob(t)
	j.env = append(j.env, "HETVEC_PATIENCE=8s")
	j.underWay()
	j.roles["worker0"].signal(syscall.SIGSTOP)
	j.expectFinished("worker0")
	j.roles["worker0"].signal(syscall.SIGCONT)
	eventually(t, "the paused worker to exit", j.roles["worker0"].hasExited)
}

func TestPausedServerOrCoordinatorRecovers(t *testing.T) {
	for paused, noticed := range map[string][2]string{
		"server0":     {"coordinator", "going back to the last checkpoint"},
		"coordinator": {"server0", "cannot reach the coordinator.*timeout"},
	} {
		t.Run(paused, func(t *testing.T) {
			j := newJob(t)
			j.underWay()
			j.roles[paused].signal(syscall.SIGSTOP)
			j.roles[noticed[0]].awaitLog(noticed[1])
			j.roles[paused].signal(syscall.SIGCONT)
			j.expectFinished()
		})
	}
}

func TestServerThatNeverReturnsIsNamedByAll(t *testing.T) {
	j := newJob(t)
	coordinator := j.underWay("--patience=5s")
	j.roles["server0"].kill()
	for _, role := range []*process{coordinator, j.roles["server1"], j.roles["worker0"], j.roles["worker1"]} {
		role.expectExit(fault.ExitFailure, "only 1 of 2 parameter servers")
	}
	j.expectCheckpointIntact()
}

func TestReplacementServerWithoutTheFilesIsPassedOver(t *testing.T) {
	j := newJob(t)
	coordinator := j.underWay()
	j.roles["server0"].kill()
	j.start("server2")
	coordinator.awaitLog("waiting for a server that has the checkpoint")
	j.start("server0")
	j.expectFinished()
}

func TestTerminatedRolesLoseNothing(t *testing.T) {
	for _, victims := range [][]string{{"server0", "worker0"}, everyRole} {
		t.Run(strconv.Itoa(len(victims)), func(t *testing.T) {
			j := newJob(t)
			j.start("coordinator", "--checkpoint-every=1h")
			for _, name := range everyRole[1:] {
				j.start(name)
			}
			eventually(t, "training", func() bool { return j.status().Progress.Tokens > 0 })
			for _, name := range victims {
				j.roles[name].signal(syscall.SIGTERM)
			}
			for _, name := range victims {
				j.roles[name].expectExit(fault.ExitInterrupted, "")
			}
			for _, name := range victims {
				j.start(name)
			}
			j.roles["coordinator"].awaitLog("resuming")
			j.expectFinished()
		})
	}
}

func TestServerWithNothingToSaveLeavesAtOnce(t *testing.T) {
	j := newJob(t)
	j.start("coordinator", "--servers=1", "--patience=1h")
	server := j.start("server0", "--patience=1h")
	eventually(t, "the shard to be ready", func() bool { return j.status().State == "waiting for workers" })
	server.signal(syscall.SIGTERM)
	server.expectExit(fault.ExitInterrupted, "")
}

// timeout(1) signals the process, and then its whole group.
func TestDoubledSignalStillLeavesACheckpoint(t *testing.T) {
	j := newJob(t)
	train := j.start("train", "--workers=2", "--servers=2")
	train.awaitLog("checkpoint written")
	train.signal(syscall.SIGTERM)
	time.Sleep(time.Millisecond)
	_ = syscall.Kill(-train.Process.Pid, syscall.SIGTERM) // if it is still there
	train.expectExit(fault.ExitInterrupted, "run the same command")
	j.start("train").awaitLog("resuming")
	j.expectFinished()
}

func TestFullDisk(t *testing.T) {
	// A limit on the size of files fails writes as a full disk does, and needs no root.
	fill := func(t *testing.T, p *process) {
		must(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 50_000, Max: 50_000}, nil))
	}
	t.Run("server", func(t *testing.T) {
		j := newJob(t)
		coordinator := j.underWay()
		fill(t, j.roles["server0"])
		coordinator.awaitLog("cannot write a checkpoint.*file too large")
		coordinator.signal(syscall.SIGSTOP)
		j.expectCheckpointIntact()
		coordinator.signal(syscall.SIGCONT)
		j.expectFinished()
	})
	t.Run("result", func(t *testing.T) {
		j := newJob(t)
		fill(t, j.underWay())
		for _, role := range j.roles {
			role.expectExit(fault.ExitFailure, "the training is safe in a checkpoint")
		}
		for _, name := range everyRole {
			j.start(name)
		}
		j.expectFinished()
	})
}

func TestDamagedShardFiles(t *testing.T) {
	j := newJob(t)
	j.underWay().signal(syscall.SIGTERM)
	j.roles["coordinator"].expectExit(fault.ExitInterrupted, "run the same command")
	files, _ := filepath.Glob(j.path("server1", "shards", "*.shard"))
	good, err := os.ReadFile(files[0])
	must(t, err)
	flipped := append([]byte{}, good...)
	flipped[len(good)/2] ^= 16
	must(t, os.WriteFile(files[0], flipped, 0o666))
	must(t, os.Truncate(files[1], 0))
	j.start("coordinator")
	for _, role := range j.roles {
		role.expectExit(fault.ExitBadInput, "fails its checksum")
	}

	must(t, os.WriteFile(files[0], good, 0o666))
	must(t, os.WriteFile(files[1], good[:len(good)/2], 0o666))
	for _, name := range everyRole {
		j.start(name)
	}
	j.expectFinished()
}

func TestWrongSecretAndMalformedFramesHarmNobody(t *testing.T) {
	j := newJob(t)
	coordinator := j.start("coordinator")
	j.start("server0")
	server := coordinator.awaitLog(`name=paramserver\S+ address=(\S+)\n`)
	start(t, j.root, []string{"HETVEC_SECRET=not the secret of this job"}, program, "worker", "--join", j.join).
		expectExit(fault.ExitBadInput, "different secret")

	transport, err := wire.NewTransport(j.secret(), deadline)
	must(t, err)
	for _, address := range []string{j.join, server} {
		plain, err := net.Dial("tcp", address)
		must(t, err)
		_, _ = plain.Write([]byte("GET / HTTP/1.0\r\n\r\n"))
		must(t, plain.Close())
		for verb := wire.Reply; verb <= wire.Prune+1; verb++ {
			conn, err := transport.Dial(t.Context(), address)
			must(t, err)
			if verb != wire.Hello && verb != wire.Graph && verb != wire.Status && verb != wire.List {
				if conn.Call(verb, []float64{1e30}, nil, []byte{255}) == nil {
					t.Errorf("%s accepted nonsense with verb %d", address, verb)
				}
			}
			_ = conn.Begin(verb, nil, 1<<32)
			conn.Close()
		}
	}
	for _, name := range everyRole[2:] {
		j.start(name)
	}
	j.expectFinished()
}

func TestRolesStartInAnyOrder(t *testing.T) {
	j := newJob(t)
	j.env = append(j.env, "HETVEC_TIMEOUT=20s", "HETVEC_CHECKPOINT_EVERY=1h")
	for i := range 16 {
		j.start(fmt.Sprint("worker", i))
	}
	j.start("server0").awaitLog("trying again")
	j.start("coordinator", "--workers=16").awaitLog("name=paramserver")
	j.start("server1")
	j.expectFinished()

	j.start("worker0").awaitLog("trying again")
	j.start("coordinator").expectExit(0, "already finished")
	j.roles["worker0"].expectExit(0, "")
}

func children(t *testing.T, parent *process) (roles map[string]int) {
	roles = map[string]int{}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent.Process.Pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for _, field := range strings.Fields(string(text)) {
			command, err := os.ReadFile("/proc/" + field + "/cmdline")
			must(t, err)
			roles[strings.Split(string(command), "\x00")[1]], _ = strconv.Atoi(field)
		}
	}
	if len(roles) != 2 {
		t.Fatalf("the children are %v", roles)
	}
	return roles
}

// A process counts as exited here only once its children have closed the log, too.
func TestLocalClusterRestartsChildrenAndLeavesNoneBehind(t *testing.T) {
	j := newJob(t)
	train := j.start("train", "--workers=2", "--servers=2")
	train.awaitLog("checkpoint written")
	for _, pid := range children(t, train) {
		must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	train.awaitLog("resuming")
	train.awaitLog("checkpoint written")
	train.signal(syscall.SIGKILL)
	began := time.Now()
	if train.expectExit(-1, ""); time.Since(began) > 30*time.Second {
		t.Error("the children waited for their patience to run out")
	}

	train = j.start("train", "--workers=3", "--servers=1")
	train.awaitLog("checkpoint written")
	must(t, syscall.Kill(-train.Process.Pid, syscall.SIGINT)) // as Ctrl-C does
	train.expectExit(fault.ExitInterrupted, "run the same command")
	j.start("train").awaitLog("resuming")
	j.expectFinished()
}

func TestClusterExamplesRunAsWritten(t *testing.T) {
	example := regexp.MustCompile("(?s)```sh\n([^`]*hetvec paramserver --join 127[^`]*)```")
	for _, page := range []string{"docs/cluster.md", "README.md"} {
		text, _ := os.ReadFile("../../" + page)
		found := example.FindSubmatch(text)
		if found == nil {
			t.Fatalf("%s has no example", page)
		}
		if !porttest.Free(7400) || !porttest.Free(7401) {
			t.Skip("the example's ports belong to another program")
		}
		dir := t.TempDir()
		start(t, dir, []string{"PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH")}, "sh", "-ec", string(found[1])).expectExit(0, "")
		if runs, _ := filepath.Glob(filepath.Join(dir, "*", "run.json")); len(runs) == 0 {
			t.Errorf("the example in %s left no result", page)
		}
	}
}
