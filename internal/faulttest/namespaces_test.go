//go:build faults && linux

package faulttest

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// network is a namespace for each role, joined by a bridge in another. None reaches outside.
type network struct {
	t      *testing.T
	prefix string
}

func (n network) address(role string) string {
	return fmt.Sprint("10.99.0.", 1+slices.Index(everyRole, role))
}

func (n network) on(host string) []string { return []string{"ip", "netns", "exec", n.prefix + host} }

func (n network) run(host, command string) {
	n.t.Helper()
	args := append(n.on(host), strings.Fields(command)...)
	if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v: %s", args, err, output)
	}
}

func newNetwork(t *testing.T) network {
	if _, err := exec.LookPath("nft"); err != nil || os.Geteuid() != 0 {
		t.Skip("needs root, iproute2 and nftables")
	}
	n := network{t, fmt.Sprintf("hetvec-%d-", os.Getpid())}
	for _, host := range append([]string{"switch"}, everyRole...) {
		if output, err := exec.Command("ip", "netns", "add", n.prefix+host).CombinedOutput(); err != nil {
			t.Skipf("cannot make a network namespace: %v: %s", err, output)
		}
		t.Cleanup(func() { must(t, exec.Command("ip", "netns", "delete", n.prefix+host).Run()) })
	}
	n.run("switch", "ip link add name hub up type bridge")
	for _, role := range everyRole {
		n.run("switch", "ip link add name "+role+" up master hub type veth peer name eth0 netns "+n.prefix+role)
		n.run(role, "ip address add "+n.address(role)+"/24 dev eth0")
		n.run(role, "ip link set eth0 up")
		n.run(role, "ip link set lo up")
	}
	return n
}

// cut silently drops what host receives from the given addresses.
func (n network) cut(host, from string) (heal func()) {
	n.run(host, "nft add table ip cut ; add chain ip cut in { type filter hook input priority 0 ; } ; add rule ip cut in ip saddr "+from+" drop")
	return func() { n.run(host, "nft delete table ip cut") }
}

func TestJobAcrossNamespacesSurvivesCutLinks(t *testing.T) {
	j := newJob(t)
	n := newNetwork(t)
	j.host, j.join = n.on, n.address("coordinator")
	coordinator := j.start("coordinator", "--listen=0.0.0.0")
	j.start("server0", "--listen=0.0.0.0")
	for _, name := range everyRole[2:] {
		j.start(name)
	}
	coordinator.awaitLog("checkpoint written")

	// Both workers lose one server, which the coordinator still reaches.
	heal := n.cut("server0", "{ "+n.address("worker0")+" , "+n.address("worker1")+" }")
	for _, name := range everyRole[3:] {
		j.roles[name].awaitLog("no answer from the server at " + n.address("server0") + ":7410")
	}
	heal()
	coordinator.awaitLog("lease reassigned")

	heal = n.cut("server1", "10.99.0.0/24")
	coordinator.awaitLog("member lost .*name=paramserver")
	heal()
	coordinator.awaitLog("resuming")
	j.expectFinished()
}
