package main

import (
	"context"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/metrics"
)

// observation is the flags for the logs and metrics of any role.
type observation struct {
	address string
	linger  time.Duration
	json    bool
	level   slog.Level
}

func (o *observation) add(flags *pflag.FlagSet) {
	flags.StringVar(&o.address, "metrics", "", "`HOST:PORT` at which to serve /metrics, /healthz and /readyz")
	flags.DurationVar(&o.linger, "linger", 0, "keep serving metrics this long after the job, for a last scrape")
	flags.BoolVar(&o.json, "log-json", false, "log a JSON object on each line")
	flags.TextVar(&o.level, "log-level", slog.LevelInfo, "least `level` to log: debug, info, warn or error")
}

// observe runs a role with its logger and metrics.
func (o *observation) observe(ctx context.Context, role func(*slog.Logger, *metrics.Registry) error) error {
	if slog.SetLogLoggerLevel(o.level); o.json {
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: o.level})))
	}
	registry := metrics.NewRegistry()
	if o.address == "" {
		return role(slog.Default(), registry)
	}
	listener, err := net.Listen("tcp", o.address)
	if err != nil {
		return fault.BadInput("--metrics: %w", err)
	}
	defer registry.Serve(listener)()
	slog.Info("serving metrics", "address", listener.Addr().String())
	err = role(slog.Default(), registry)
	select {
	case <-time.After(o.linger):
	case <-ctx.Done():
	}
	return err
}
