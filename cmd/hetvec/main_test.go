package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/inspect"
	"github.com/hetvec/hetvec/internal/result"
)

const beCommand = "RUN_AS_HETVEC"

// TestMain lets the test binary stand in for the command, so that tests see real exit codes.
func TestMain(m *testing.M) {
	if os.Getenv(beCommand) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// run wants the command to exit with code, and returns its output, or on failure its message.
func run(t *testing.T, code int, line string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, strings.Fields(line)...)
	var stdout, stderr strings.Builder
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), beCommand+"=1"), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code || code != 0 && stdout.Len() > 0 {
		t.Fatalf("hetvec %s: %v, want exit code %d\n%s%s", line, err, code, &stdout, &stderr)
	}
	if code != 0 {
		return stderr.String()
	}
	return stdout.String()
}

func prints(t *testing.T, code int, line, want string) {
	t.Helper()
	if got := run(t, code, line); !strings.Contains(got, want) {
		t.Errorf("hetvec %s printed %q, want %q", line, got, want)
	}
}

func save(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// enterGraph moves to a new folder with a small graph in g.
func enterGraph(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, 0, "generate --out g --authors 100")
}

const quickly = " --dim 8 --walks 2 --threads 1"

func TestCommandsWorkTogether(t *testing.T) {
	enterGraph(t)
	prints(t, 0, "inspect g", "316 nodes")
	prints(t, 0, "prepare g --out g.graph", "316 nodes")
	prints(t, 0, "train g --out r"+quickly, "Trained 316 nodes on 32,000 tokens")
	prints(t, 0, "train g.graph --out r --lr 0.025"+quickly, "Trained 316 nodes")
	prints(t, 0, "similar r venue:databases-1", "Nearest to venue:0")
	prints(t, 0, "eval classify r --labels g --shares 0.5 --repeats 1", "author: 100 nodes in 8 classes")
	prints(t, 0, "eval cluster r --labels g/labels/venue.tsv", "NMI")
	prints(t, 0, "eval loss r g.graph", "held-out loss")
	prints(t, 0, "split g --relation Paper_Venue --out held", "paper_venue.tsv")
	prints(t, 0, "eval --help", "classify")
	prints(t, 0, "help eval classify", "--shares")
	prints(t, 0, "help", "paramserver")
	prints(t, 0, "completion bash", "__start_hetvec")
}

func TestMistakesExitAsBadInput(t *testing.T) {
	enterGraph(t)
	for line, want := range map[string]string{
		"trian":                     "Did you mean",
		"eval":                      "classify, cluster",
		"eval typo":                 `no command "typo"`,
		"help trian":                "Did you mean",
		"help eval typo":            `no command "typo"`,
		"completion typo":           "bash, fish",
		"bench":                     "needs a command",
		"train g":                   `"out"`,
		"train --out r":             "name the graph",
		"train missing --out r":     "missing",
		"train g --out r --dim 0":   "positive",
		"train g --out r --nothing": "unknown flag",
		"similar g venue:1":         "no finished result",
		"generate --out g":          "--overwrite",

		"generate --out g/edges/paper_venue.tsv":     "cannot write",
		"prepare g --out new/":                       "names a folder",
		"prepare g --out=":                           "empty",
		"prepare g --out g/edges/paper_venue.tsv":    "not a prepared graph",
		"train g --out g/edges/paper_venue.tsv":      "--out",
		"train g --out r --relation author_paper":    "add --model bine",
		"train g --out r --model bine --layers 1":    "add --model nshe",
		"train g --out r --checkpoint-every 0":       "must be positive",
		"train g --out r --keep venue --length 2":    "nothing was trained",
		"train g --out r --config missing-job.yaml":  "missing-job.yaml",
		"train g --out r --metapath author-venue-au": "author-venue",
	} {
		prints(t, fault.ExitBadInput, line, want)
	}
}

func TestADashIsStandardOutputOrRefused(t *testing.T) {
	enterGraph(t)
	run(t, 0, "train g --out r"+quickly)
	for _, line := range []string{"export r --format tsv", "export r --format word2vec-binary", "export r --format parquet", "report r"} {
		run(t, 0, line+" --out file")
		if want, err := os.ReadFile("file"); err != nil || run(t, 0, line+" --out -") != string(want) {
			t.Errorf("%s prints something other than its file: %v", line, err)
		}
	}
	for _, line := range []string{"export r --format projector", "train g", "prepare g", "split g", "generate"} {
		prints(t, fault.ExitBadInput, line+" --out -", "standard output")
	}
	if _, err := os.Stat("-"); err == nil {
		t.Error("there is a file called -")
	}
}

func TestTrainRefusesClusterFlagsWithoutACluster(t *testing.T) {
	enterGraph(t)
	for _, flag := range []string{"--partition hash", "--round-tokens 9", "--float32", "--worker-memory 1GiB", "--timeout 1s", "--patience 1s"} {
		prints(t, fault.ExitBadInput, "train g --out r "+flag, strings.Fields(flag)[0]+" applies only to a cluster")
	}
	t.Setenv("HETVEC_FLOAT32", "true")
	run(t, 0, "train g --out r"+quickly)
}

func TestTrainLeavesTheUsersFilesUsable(t *testing.T) {
	enterGraph(t)
	for _, line := range []string{"g --out g/edges", "g --out g/edges/r/", "g --out g/names", "g/edges --out ./g/edges"} {
		prints(t, fault.ExitBadInput, "train "+line+quickly, "a folder of its own")
	}
	prints(t, fault.ExitBadInput, "split g --relation paper_venue --out g/edges/held", "a folder of its own")
	for _, path := range []string{"g/nodes.tsv", "g/vectors.npy", "g/context.npy", "g/run.json"} {
		save(t, path, "mine")
		prints(t, fault.ExitBadInput, "train g --out g"+quickly, "--overwrite")
		if text, _ := os.ReadFile(path); string(text) != "mine" || os.Remove(path) != nil {
			t.Fatalf("%s was replaced", path)
		}
	}
	run(t, 0, "train g --out g"+quickly)
	run(t, fault.ExitBadInput, "train g --out g --overwrite --subsample 1e-30"+quickly)
	prints(t, 0, "train g --out g"+quickly, "Trained 316 nodes")
}

func TestAnInheritedSubsampleCanBeTurnedOff(t *testing.T) {
	enterGraph(t)
	run(t, 0, "train g --out old --subsample 0.01"+quickly)
	prints(t, 0, "train g --init old --out same --json"+quickly, `"subsample": 0.01,`)
	prints(t, 0, "train g --init old --out off --json --subsample 0"+quickly, `"subsample": 0,`)
}

func TestTrainAcceptsTheMemoryThatInspectPrints(t *testing.T) {
	enterGraph(t)
	var summary inspect.Summary
	if err := json.Unmarshal([]byte(run(t, 0, "inspect g --dim 8 --json")), &summary); err != nil {
		t.Fatal(err)
	}
	prints(t, fault.ExitBadInput, fmt.Sprint("train g --out r"+quickly+" --memory ", summary.Memory.Total-1), "training needs")
	run(t, 0, fmt.Sprint("train g --out r"+quickly+" --memory ", summary.Memory.Total))
}

func TestFlagsComeBeforeTheEnvironmentAndThatBeforeTheJobFile(t *testing.T) {
	enterGraph(t)
	save(t, "job.yaml", "\ufeff---\r\ngraph: g\r\nout: r\r\ndim: 4\r\nwindow: 4\r\nwalks: 1\r\nthreads: 1\r\nkeep: [author, venue]\r\njoin: elsewhere\r\n---\r\n")
	t.Setenv("HETVEC_CONFIG", "job.yaml")
	t.Setenv("HETVEC_DIM", "5")
	t.Setenv("HETVEC_WINDOW", "5")
	var trained result.Run
	err := json.Unmarshal([]byte(run(t, 0, "train --dim 6 --json")), &trained)
	if s := trained.Settings; err != nil || s.Dim != 6 || s.Window != 5 || s.Walks != 1 || !slices.Equal(s.Keep, []string{"author", "venue"}) {
		t.Errorf("got %+v, %v", s, err)
	}
	t.Setenv("HETVEC_DIM", "many")
	prints(t, fault.ExitBadInput, "train", "HETVEC_DIM")
}

func TestNoPartOfAJobFileIsIgnored(t *testing.T) {
	enterGraph(t)
	for text, want := range map[string]string{
		"dim: 8\nwindo: 2":       "job.yaml:2: there is no flag --windo",
		"dim: 8\nlr: fast":       "job.yaml:2: invalid argument",
		"dim: 8\ndim: 9":         "already defined",
		"dim: 8\n---\nwindow: 2": "one YAML document",
		"dim: [8, 16]":           "job.yaml:1: dim needs one value",
		"model:":                 "job.yaml:1: model needs one value",
		"keep: [[author]]":       "job.yaml:1: keep needs one value",
		"config: other.yaml":     "cannot name another",
		"dim=8":                  "dim: 64",
	} {
		save(t, "job.yaml", text)
		prints(t, fault.ExitBadInput, "train g --out r --config job.yaml", want)
		prints(t, fault.ExitBadInput, "worker --join 127.0.0.1:0 --patience 1ms --config job.yaml", want)
	}
}
