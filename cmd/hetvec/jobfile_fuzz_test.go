package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// FuzzJobFile wants any job file to be applied, or refused under its name.
func FuzzJobFile(f *testing.F) {
	f.Add("dim: 64\nmetapath: [a-b-a, b-a-b]\nlr: 0.01\ncheckpoint-every: 1m\n")
	f.Add("---\nwalks: &n 3\nepochs: *n\n<<: {seed: 1}\nmemory: 2GiB\n---\n")
	path := filepath.Join(f.TempDir(), "job.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		save(t, path, text)
		cmd := new(cobra.Command)
		new(jobFlags).add(cmd)
		cmd.Flags().Var(new(byteSize), "memory", "")
		if err := applyJobFile(cmd.Flags(), path); err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Error(err)
		}
	})
}
