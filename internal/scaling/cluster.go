package scaling

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/google/shlex"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/partition"
)

// addressPattern admits nothing that a prefix could take for an option or for shell syntax.
var addressPattern = regexp.MustCompile(`^[\w:][\w.:%-]*$`)

// Cluster is where the roles run. A prefix is the words to put before a command.
type Cluster struct {
	// Listen is the coordinator's address, as the hosts reach it.
	Listen string
	// Program is hetvec on the hosts.
	Program string
	Hosts   []Host

	// These keep to this machine, which has the graph.
	coordinatorPrefix, baselinePrefix []string
}

// Host runs one worker and one server.
type Host struct {
	Prefix  []string
	Address string
}

// Hosts fills the template of a prefix for each address, replacing {address}, and {i} with a
// number from 1. A single address with {i} in it stands for count addresses. The template is
// split into words first, so no address can add a word.
func Hosts(template string, addresses []string, count int) ([]Host, error) {
	words, err := shlex.Split(template)
	if err != nil {
		return nil, fault.BadInput("--host: %w", err)
	}
	if len(words) == 0 {
		return nil, fault.BadInput("--host is empty; give a command such as 'ssh {address}'")
	}
	numbered := len(addresses) == 1 && strings.Contains(addresses[0], "{i}")
	if !numbered {
		count = min(count, len(addresses))
	}
	var hosts []Host
	for i := range min(count, partition.MaxParts) {
		number := strconv.Itoa(i + 1)
		host := Host{Address: strings.ReplaceAll(strings.TrimSpace(addresses[i%len(addresses)]), "{i}", number)}
		if !addressPattern.MatchString(host.Address) {
			return nil, fault.BadInput("--addresses: %q is not a host's name or address", host.Address)
		}
		fill := strings.NewReplacer("{i}", number, "{address}", host.Address)
		for _, word := range words {
			host.Prefix = append(host.Prefix, fill.Replace(word))
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}
