package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/membership"
)

const childFlag = "child"

// launchProcess is the coordinator.Launcher that runs a member as a child process.
func (o *observation) launchProcess(ctx context.Context, member coordinator.Member) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	level := o.level
	if level == slog.LevelInfo {
		level = slog.LevelWarn // the coordinator tells the story
	}
	args := []string{
		string(member.Role), "--" + childFlag, "--join=" + member.Network.Join,
		"--timeout=" + member.Network.Timeout.String(), "--patience=" + member.Network.Patience.String(),
		"--log-level=" + level.String(), fmt.Sprint("--log-json=", o.json),
	}
	if member.Role == membership.Worker {
		args = append(args, fmt.Sprint("--threads=", member.Resources.Threads), fmt.Sprint("--memory=", member.Resources.Memory))
	} else {
		args = append(args, "--checkpoint-dir="+member.CheckpointDir)
	}
	child := exec.CommandContext(ctx, program, args...)
	// The parent's own flags, such as its metrics address, are not the child's.
	child.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "HETVEC_") })
	child.Env = append(child.Env, secretVariable+"="+member.Network.Secret)
	child.Stderr = os.Stderr
	lifeline, err := child.StdinPipe()
	if err != nil {
		return err
	}
	defer lifeline.Close()
	if err = child.Run(); child.ProcessState.ExitCode() == fault.ExitBadInput {
		return fault.BadInput("%w", err)
	}
	return err
}
