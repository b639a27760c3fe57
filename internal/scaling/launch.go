package scaling

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/membership"
)

const (
	// baseline is the count that stands for plain train.
	baseline = 0
	// grace is how long a process has to end after it is asked to.
	grace          = 10 * time.Second
	quiet          = "--log-level=warn"
	secretVariable = "HETVEC_SECRET"
)

// train runs one job and returns when its result was there.
func (s *Study) train(ctx context.Context, count, walks int, out string) (ended time.Time, err error) {
	job := slices.Concat(s.Flags, []string{"--out=" + out, quiet})
	if walks > 0 {
		job = append(job, fmt.Sprint("--walks=", walks))
	}
	train, threads := []string{s.Program, "train"}, s.WorkerThreads
	if s.Unit == Threads {
		threads = max(count, 1)
	} else if count != baseline {
		job = append(slices.Concat(job, s.ClusterFlags), fmt.Sprint("--workers=", count), fmt.Sprint("--servers=", count))
		train = append(train, fmt.Sprint("--worker-memory=", s.WorkerMemory))
	}
	job = slices.Concat(job, []string{"--"}, s.Paths)

	if s.Cluster != nil && count != baseline {
		return s.trainOnHosts(ctx, s.Cluster.Hosts[:count], job)
	}
	var prefix []string
	if s.Cluster != nil {
		prefix = s.Cluster.baselinePrefix
	}
	err = wait(ctx, command(ctx, prefix, train, threadsFlag(threads), job))
	return time.Now(), err
}

func threadsFlag(threads int) []string {
	if threads == 0 {
		return nil
	}
	return []string{fmt.Sprint("--threads=", threads)}
}

// trainOnHosts fails if any member does, since the time of a job that recovered means nothing.
func (s *Study) trainOnHosts(ctx context.Context, hosts []Host, job []string) (time.Time, error) {
	c, secret := s.Cluster, rand.Text()
	var members sync.WaitGroup
	defer members.Wait()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	resources := append(threadsFlag(s.WorkerThreads), fmt.Sprint("--memory=", s.WorkerMemory))
	for _, host := range hosts {
		flags := []string{"--child", "--join=" + c.Listen, "--listen=" + host.Address, quiet}
		for role, extra := range map[membership.Role][]string{membership.Server: nil, membership.Worker: resources} {
			script := memberScript(secret, slices.Concat([]string{c.Program, string(role)}, flags, extra))
			members.Go(func() {
				if err := host.runScript(ctx, script); err != nil {
					abort(fmt.Errorf("the %s on %s: %w", role, host.Address, err))
				}
			})
		}
	}
	coordinator := command(ctx, c.coordinatorPrefix, []string{s.Program, "coordinator", "--listen=" + c.Listen}, job)
	coordinator.Env = append(coordinator.Env, secretVariable+"="+secret)
	err := wait(ctx, coordinator)
	return time.Now(), err
}

// memberScript runs a member with a scratch folder. The shell outlasts signals to remove that.
func memberScript(secret string, words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return fmt.Sprintf(`{
	scratch=$(mktemp -d) || exit
	trap 'rm -rf "$scratch"' EXIT
	trap : HUP INT TERM
	%s=%s HETVEC_CHECKPOINT_DIR=$scratch TMPDIR=$scratch %s
	exit
}
`, secretVariable, secret, strings.Join(quoted, " "))
}

// runScript sends the script on standard input. That keeps the secret out of every process list,
// and reads the same whether the prefix runs its arguments or, as ssh does, hands them to a shell.
// A member ends when that input closes, wherever it runs.
func (h Host) runScript(ctx context.Context, script string) error {
	shell := command(ctx, h.Prefix, []string{"sh"})
	lifeline, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	shell.Cancel = lifeline.Close
	go func() { _, _ = io.WriteString(lifeline, script) }() // a shell that cannot read it fails
	return wait(ctx, shell)
}

// command joins parts into a process that takes no settings from the environment.
func command(ctx context.Context, parts ...[]string) *exec.Cmd {
	words := slices.Concat(parts...)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "HETVEC_") })
	// Not the terminal itself, on which it would draw progress bars.
	cmd.Stderr = struct{ io.Writer }{os.Stderr}
	cmd.WaitDelay = grace
	return cmd
}

// wait runs cmd. The process has told the user why it failed, and its exit code is kept.
func wait(ctx context.Context, cmd *exec.Cmd) error {
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case cmd.ProcessState.ExitCode() == fault.ExitBadInput:
		return fault.BadInput("%w", err)
	}
	return cmp.Or(context.Cause(ctx), err)
}
