package scaling

import (
	"fmt"
	"regexp"
	"runtime"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
)

const (
	// maxEmulatedHosts fit in one /24 network.
	maxEmulatedHosts = 250
	// The kernel's limits on a CPU quota.
	leastQuota, longestPeriod = time.Millisecond, time.Second
)

var linkPattern = regexp.MustCompile(`(?i)^[1-9]\d*(\.\d+)?[kmg]bit$`)

// Emulation lets a few cores stand for many machines, by slowing every host equally.
type Emulation struct {
	// Cores is a host's CPU quota, which is granted every Period.
	Cores  float64       `json:"cores"`
	Period time.Duration `json:"period_nanoseconds"`
	// Link is a host's rate in each direction, such as 312mbit.
	Link string `json:"link"`
}

func (e *Emulation) String() string {
	return fmt.Sprintf("%g core and a link of %s for each host", e.Cores, e.Link)
}

func (e *Emulation) quota() time.Duration {
	return time.Duration(e.Cores * float64(e.Period)).Round(time.Microsecond)
}

func (e *Emulation) check(hosts int) error {
	switch {
	case !linkPattern.MatchString(e.Link):
		return fault.BadInput("--link is %q, but must be a rate such as 312mbit", e.Link)
	case e.quota() < leastQuota || e.Period < leastQuota || e.Period > longestPeriod:
		return fault.BadInput("--period must be from %v to %v, and long enough for --cores to come to %[1]v", leastQuota, longestPeriod)
	case hosts > maxEmulatedHosts:
		return fault.BadInput("the emulation has at most %d hosts", maxEmulatedHosts)
	case float64(hosts)*e.Cores > float64(runtime.NumCPU()):
		return fault.BadInput("an emulation of %d hosts at %g core each needs more than this machine's %d cores", hosts, e.Cores, runtime.NumCPU())
	}
	return nil
}
