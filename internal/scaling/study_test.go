//go:build unix

package scaling

import (
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/generate"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/membership/porttest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// smallStudy builds hetvec under a name that a shell would mangle.
func smallStudy(t *testing.T) Study {
	dir := t.TempDir()
	program, paths := filepath.Join(dir, `it's $(hetvec)`), []string{filepath.Join(dir, "graph")}
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", program, "../../cmd/hetvec").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	must(generate.Write(t.Context(), paths[0], 300, 1, false))
	return Study{
		Program: program, Paths: paths, Flags: []string{"--dim=16", "--walks=8", "--length=30"},
		Graph: must(input.Load(t.Context(), paths, input.Options{})), Labels: must(input.ReadLabels(paths[0], input.Options{})),
		Unit: Workers, Counts: []int{2, 1}, WorkerThreads: 1, MaxWork: 4, Logger: slog.New(slog.DiscardHandler),
	}
}

func measure(t *testing.T, s Study) (curve *Curve, err error) {
	if err = s.Check(); err == nil {
		err = s.Measure(t.Context(), func(grown *Curve) error { curve = grown; return nil })
	}
	return curve, err
}

func checkCurve(t *testing.T, s Study) *Curve {
	c, err := measure(t, s)
	if err != nil || !c.Complete || len(c.Points) != 2 {
		t.Fatalf("%+v, %v", c, err)
	}
	for i, p := range c.Points {
		if p.Count != i+1 || p.Tokens != c.Baseline.Tokens || p.Seconds.Wall < p.Seconds.Train || p.Speedup.Train <= 0 ||
			(p.BytesPerToken > 0) != (s.Unit == Workers) || p.MicroF1 < 0.5 || p.HeldOutLoss <= 0 {
			t.Errorf("%+v, beside the baseline %+v", p, c.Baseline)
		}
	}
	return c
}

func TestStudies(t *testing.T) {
	study, scratch := smallStudy(t), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	t.Setenv("HETVEC_WORKERS", "3") // which no run may see
	onHosts := func(template string) Study {
		s := study
		s.Cluster = &Cluster{Listen: porttest.Address(t), Program: s.Program, Hosts: must(Hosts(template, []string{"127.0.0.1:0", "127.0.0.1:0"}, 2))}
		return s
	}

	t.Run("threads", func(t *testing.T) {
		s := study
		s.Unit, s.ToLoss = Threads, []int{1, 2}
		if c := checkCurve(t, s); c.Points[0].ToLoss.OverBaseline != (Times{1, 1}) || !c.Points[1].ToLoss.Reached {
			t.Errorf("%+v and %+v", c.Points[0].ToLoss, c.Points[1].ToLoss)
		}
	})
	t.Run("hosts", func(t *testing.T) {
		// As ssh does, this prefix drops the environment and gives its words to a shell.
		s := onHosts(`env -u HETVEC_SECRET sh -c 'eval "$*"' host{i}`)
		s.ClusterFlags = []string{"--float32"} // which the baseline would refuse
		checkCurve(t, s)
	})
	t.Run("worker memory", func(t *testing.T) {
		for _, s := range []Study{study, onHosts("env")} {
			s.Labels, s.Flags = nil, []string{"--dim=16", "--walks=1", "--length=30", "--round-tokens=20000"}
			roomy, _, err := s.run(t.Context(), 1, 0)
			s.WorkerMemory = 1
			cramped, _, crampedErr := s.run(t.Context(), 1, 0)
			if err = errors.Join(err, crampedErr); err != nil || cramped.BytesPerToken < 2*roomy.BytesPerToken {
				t.Errorf("%v bytes a token against %v: %v", cramped.BytesPerToken, roomy.BytesPerToken, err)
			}
		}
	})
	t.Run("a host that fails", func(t *testing.T) {
		if _, err := measure(t, onHosts("false")); err == nil || !strings.Contains(err.Error(), "on 127.0.0.1:0") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a bad setting", func(t *testing.T) {
		s := study
		s.Flags = []string{"--metapath=author-nothing"}
		if _, err := measure(t, s); !errors.Is(err, fault.ErrBadInput) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("emulation", func(t *testing.T) {
		if os.Getenv("HETVEC_TEST_EMULATION") == "" {
			t.Skip("set HETVEC_TEST_EMULATION=1, as root on Linux")
		}
		s, before := study, must(filepath.Glob("/run/netns/hetvec-*"))
		s.Emulation = &Emulation{Cores: 0.2, Period: 10 * time.Millisecond, Link: "312mbit"}
		checkCurve(t, s)
		if after := must(filepath.Glob("/run/netns/hetvec-*")); !reflect.DeepEqual(after, before) {
			t.Errorf("namespaces are left: %v", after)
		}
	})
	if left := must(os.ReadDir(scratch)); len(left) > 0 {
		t.Errorf("scratch files are left: %v", left)
	}
}

func TestHosts(t *testing.T) {
	got := must(Hosts(`ssh -i "my key {i}" {address}`, []string{"node{i}"}, 2))
	if want := (Host{[]string{"ssh", "-i", "my key 2", "node2"}, "node2"}); len(got) != 2 || !reflect.DeepEqual(got[1], want) {
		t.Errorf("got %q", got)
	}
	for _, bad := range [][2]string{{"ssh {address}", "-v"}, {"ssh {address}", "a;b"}, {"ssh", ""}, {"", "a"}, {"ssh 'a", "a"}} {
		if _, err := Hosts(bad[0], bad[1:], 1); !errors.Is(err, fault.ErrBadInput) {
			t.Errorf("%q gave %v", bad, err)
		}
	}
}

func TestImpossibleStudiesAreRefused(t *testing.T) {
	const period = 10 * time.Millisecond
	for name, spoil := range map[string]func(*Study){
		"no counts":         func(s *Study) { s.Counts = nil },
		"a count of 0":      func(s *Study) { s.Counts = []int{1, 0} },
		"an unknown count":  func(s *Study) { s.ToLoss = []int{3} },
		"no loss":           func(s *Study) { s.ToLoss, s.Model = []int{1}, "bine" },
		"too few hosts":     func(s *Study) { s.Cluster = &Cluster{Hosts: make([]Host, 1)} },
		"a rate in bytes":   func(s *Study) { s.Emulation = &Emulation{0.1, period, "312mbps"} },
		"too small a quota": func(s *Study) { s.Emulation = &Emulation{0.01, period, "312mbit"} },
		"too many cores":    func(s *Study) { s.Emulation = &Emulation{1e4, period, "312mbit"} },
	} {
		s := Study{Unit: Workers, Counts: []int{1, 2}, MaxWork: 4}
		if err := s.Check(); err != nil {
			t.Fatal(err)
		}
		if spoil(&s); !errors.Is(s.Check(), fault.ErrBadInput) {
			t.Errorf("%s: got %v", name, s.Check())
		}
	}
}
