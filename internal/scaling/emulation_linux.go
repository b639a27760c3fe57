package scaling

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/prometheus/procfs"

	"github.com/hetvec/hetvec/internal/fault"
)

// subnet exists only in the emulation's namespaces, which have no other route.
const subnet = "10.77.0"

// keeperScript owns the namespaces and cgroups. As a process of its own that waits for its
// input to close, it removes them however this one ends, even by SIGKILL.
//
//go:embed emulation.sh
var keeperScript string

// build makes the hosts. remove returns once they are gone.
func (e *Emulation) build(ctx context.Context, program string, hosts int) (_ *Cluster, remove func() error, err error) {
	if os.Geteuid() != 0 {
		return nil, nil, fault.BadInput("the emulation needs root, to make network namespaces and cgroups")
	}
	own, version, err := ownCgroup()
	if err != nil {
		return nil, nil, err
	}
	name := "hetvec-emulation-" + rand.Text()[:6]
	if remove, err = startKeeper(name, hosts, subnet, e.Link, version, own, e.quota().Microseconds(), e.Period.Microseconds()); err != nil {
		return nil, nil, cmp.Or(ctx.Err(), err)
	}
	// Unlike `ip netns exec`, nsenter leaves /sys/fs/cgroup in view, where Go reads its quota.
	enter := func(namespace string) []string { return []string{"nsenter", "--net=/run/netns/" + namespace} }
	cluster := &Cluster{Listen: subnet + ".254", Program: program, coordinatorPrefix: enter(name + "-hub")}
	for i := 1; i <= hosts; i++ {
		host := fmt.Sprint(name, "-", i)
		join := []string{"sh", "-c", `echo $$ >"$0" && exec "$@"`, filepath.Join(own, host, "cgroup.procs")}
		cluster.Hosts = append(cluster.Hosts, Host{append(join, enter(host)...), fmt.Sprint(subnet, ".", i)})
	}
	cluster.baselinePrefix = cluster.Hosts[0].Prefix
	return cluster, remove, nil
}

func startKeeper(arguments ...any) (stop func() error, err error) {
	keeper := exec.Command("sh", "-c", keeperScript, "emulation")
	for _, argument := range arguments {
		keeper.Args = append(keeper.Args, fmt.Sprint(argument))
	}
	keeper.Stderr, keeper.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: true}
	lifeline, inErr := keeper.StdinPipe()
	ready, outErr := keeper.StdoutPipe()
	if err := errors.Join(inErr, outErr, keeper.Start()); err != nil {
		return nil, err
	}
	if _, err := bufio.NewReader(ready).ReadString('\n'); err != nil {
		return nil, fmt.Errorf("cannot build the emulation: %w", keeper.Wait())
	}
	return func() error {
		if err := errors.Join(lifeline.Close(), keeper.Wait()); err != nil {
			return fmt.Errorf("cannot remove the emulation: %w", err)
		}
		return nil
	}, nil
}

// ownCgroup returns the folder of this process's cgroup in the hierarchy that controls CPU time.
func ownCgroup() (dir string, version int, err error) {
	self, err := procfs.Self()
	if err != nil {
		return "", 0, err
	}
	groups, err := self.Cgroups()
	for _, group := range groups {
		if slices.Contains(group.Controllers, "cpu") {
			return filepath.Join("/sys/fs/cgroup/cpu", group.Path), 1, nil
		}
		if group.HierarchyID == 0 {
			dir = filepath.Join("/sys/fs/cgroup", group.Path)
		}
	}
	if dir == "" {
		return "", 0, cmp.Or(err, errors.New("the emulation needs the cpu controller of cgroups"))
	}
	return dir, 2, nil
}
