package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/scaling"
)

func init() {
	var flags scalingFlags
	cmd := &cobra.Command{
		Use:   "scaling GRAPH... --out STEM",
		Short: "Run one job at several counts of threads or workers",
		Long: `Train GRAPH with real processes at each count, print a table, and write STEM.json, STEM.svg and STEM.png.

The baseline is plain train on this machine, with the means of one thread or one worker. Each worker
comes with a parameter server. They run on this machine, on the hosts that --host reaches, or with
--emulate on an emulation of slow hosts, which needs Linux and root.`,
		Example: `  hetvec bench scaling graph/ --threads 1,2,4 --out threads
  hetvec bench scaling graph/ --workers 1,2,4,8 --to-loss 1,8 --emulate --link 125mbit --out 10gbe
  hetvec bench scaling graph/ --workers 1,2,4 --host 'ssh {address}' --addresses 'node{i}' --listen head --out ours`,
		Args: cobra.MinimumNArgs(1),
		RunE: flags.measure,
	}
	flags.add(cmd)
	benchCommand.AddCommand(cmd)
}

type scalingFlags struct {
	study            scaling.Study
	job              jobFlags
	threads, workers []int
	out              stem
	labels           string
	limit            time.Duration

	host      string
	addresses []string
	cluster   scaling.Cluster
	emulate   bool
	emulation scaling.Emulation
}

func (f *scalingFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.out.add(cmd)
	flags.IntSliceVar(&f.threads, "threads", nil, "`counts` of threads; with --workers, each worker's (default 1, or all cores of a --host)")
	flags.IntSliceVar(&f.workers, "workers", nil, "`counts` of workers")
	flags.Var((*byteSize)(&f.study.WorkerMemory), "worker-memory", workerMemoryHelp)
	flags.StringVar(&f.study.Label, "label", "hetvec", "the curve's `name` in tables and plots")
	flags.StringVar(&f.labels, "labels", "", "`path` of labels, for Micro-F1 with 20% of them to train on")
	flags.IntSliceVar(&f.study.ToLoss, "to-loss", nil, "`counts` at which to find the time to the baseline's held-out loss")
	flags.Float64Var(&f.study.MaxWork, "max-work", 4, "most `times` the job's work that --to-loss tries")
	flags.DurationVar(&f.limit, "time-limit", 0, "stop after this long, and keep what is measured")

	flags.StringVar(&f.host, "host", "", "`prefix` that runs a command on a host, with {address} or the number {i}")
	flags.StringSliceVar(&f.addresses, "addresses", nil, "the hosts' `addresses`, or one with {i} in it")
	flags.StringVar(&f.cluster.Listen, "listen", "", "this machine's `HOST[:PORT]`, at which the hosts reach the coordinator")
	flags.StringVar(&f.cluster.Program, "program", "", "`path` of hetvec on the hosts (default: as on this machine)")

	f.emulation.Cores = 0.1
	flags.BoolVar(&f.emulate, "emulate", false, "emulate the hosts with network namespaces and CPU quotas")
	flags.StringVar(&f.emulation.Link, "link", "312mbit", "`rate` of an emulated host's link")
	flags.Var(config.Positive(&f.emulation.Cores), "cores", "CPU quota of an emulated host")
	flags.DurationVar(&f.emulation.Period, "period", 10*time.Millisecond, "period of that quota")
	addJSONFlag(cmd)
	f.addJobFlags(flags)
}

// forwarded is a flag that also keeps its text for the processes that run the job.
type forwarded struct {
	pflag.Value
	name string
	to   *[]string
}

func (f forwarded) Set(text string) error {
	*f.to = append(*f.to, "--"+f.name+"="+text)
	return f.Value.Set(text)
}

// addJobFlags borrows the flags that train and coordinator share, except those that the study sets.
func (f *scalingFlags) addJobFlags(flags *pflag.FlagSet) {
	withheld := []string{"graph", "overwrite", "servers", "metrics", "linger", "log-json", "log-level", "config"}
	var donor cobra.Command
	f.job.add(&donor)
	donor.Flags().VisitAll(func(flag *pflag.Flag) {
		if flags.Lookup(flag.Name) == nil && !slices.Contains(withheld, flag.Name) {
			to := &f.study.Flags
			if slices.Contains(clusterOnlyFlags, flag.Name) {
				to = &f.study.ClusterFlags
			}
			flag.Value = forwarded{flag.Value, flag.Name, to}
			if flag.DefValue == "[]" {
				flag.DefValue = "" // pflag no longer knows that this is an empty list
			}
			flags.AddFlag(flag)
		}
	})
}

// plan completes and checks the study, except for what is read from files.
func (f *scalingFlags) plan(flags *pflag.FlagSet) (err error) {
	s := &f.study
	s.Unit, s.Counts, s.Model, s.Logger = scaling.Threads, f.threads, f.job.job.Settings.Model, slog.Default()
	if s.Program, err = os.Executable(); err != nil {
		return err
	}
	onHosts := slices.ContainsFunc([]string{"host", "addresses", "listen", "program"}, flags.Changed)
	switch {
	case f.limit < 0:
		return fault.BadInput("--time-limit must be positive")
	case len(f.workers) > 0 && len(f.threads) > 0 && (len(f.threads) > 1 || f.threads[0] < 1):
		return fault.BadInput("with --workers, --threads is one positive number: the threads of each worker")
	case len(f.workers) == 0 && slices.ContainsFunc(clusterOnlyFlags, flags.Changed):
		return fault.BadInput("--%s need --workers", strings.Join(clusterOnlyFlags, ", --"))
	case !f.emulate && slices.ContainsFunc([]string{"link", "cores", "period"}, flags.Changed):
		return fault.BadInput("--link, --cores and --period need --emulate")
	case f.emulate && onHosts:
		return fault.BadInput("--emulate makes its own hosts, and takes no --host, --addresses, --listen or --program")
	case f.emulate:
		s.Emulation = &f.emulation
	case onHosts && (f.host == "" || len(f.addresses) == 0 || f.cluster.Listen == ""):
		return fault.BadInput("real hosts need all of --host, --addresses and --listen")
	case onHosts:
		s.Cluster, f.cluster.Program = &f.cluster, cmp.Or(f.cluster.Program, s.Program)
		if f.cluster.Hosts, err = scaling.Hosts(f.host, f.addresses, slices.Max(append(f.workers, 1))); err != nil {
			return err
		}
	}
	if len(f.workers) > 0 {
		s.Unit, s.Counts = scaling.Workers, f.workers
		if len(f.threads) > 0 {
			s.WorkerThreads = f.threads[0]
		} else if !onHosts {
			s.WorkerThreads = 1
		}
	}
	return s.Check()
}

func (f *scalingFlags) measure(cmd *cobra.Command, paths []string) (err error) {
	if err := f.plan(cmd.Flags()); err != nil {
		return err
	}
	ctx, s := cmd.Context(), &f.study
	if f.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.limit)
		defer cancel()
	}
	if f.labels != "" {
		if s.Labels, err = input.ReadLabels(f.labels, f.job.reading); err != nil {
			return err
		}
	}
	s.Paths = paths
	if s.Graph, err = input.Load(ctx, paths, f.job.reading); err != nil {
		return err
	}
	defer s.Graph.Close()

	var curve *scaling.Curve
	err = s.Measure(ctx, func(grown *scaling.Curve) error {
		curve = grown
		return curve.Save(string(f.out) + ".json")
	})
	if errors.Is(err, context.DeadlineExceeded) {
		if curve == nil {
			return fmt.Errorf("the time limit of %v passed before any count was measured", f.limit)
		}
		slog.Warn("the time limit has passed", "limit", f.limit)
		err = nil
	}
	if curve == nil {
		return err
	}
	return errors.Join(err, printResult(cmd, curve, curve.WriteTable), scaling.Plot(string(f.out), curve))
}
