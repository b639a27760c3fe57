// Package metrics declares the Prometheus series of every role, and serves them.
package metrics

import (
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Registry holds the series of one role, so that several roles can share a process.
type Registry struct {
	*prometheus.Registry
	// Ready is whether the role is part of a job.
	Ready atomic.Bool
}

// NewRegistry returns a registry with no series.
func NewRegistry() *Registry { return &Registry{Registry: prometheus.NewRegistry()} }

// Serve answers /metrics, /healthz and /readyz until stop is called, and adds the series of
// the Go runtime and the process.
func (r *Registry) Serve(listener net.Listener) (stop func()) {
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(r, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !r.Ready.Load() {
			http.Error(w, "not part of a job yet", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }
}

const namespace = "hetvec"

func (r *Registry) counter(name, help string) prometheus.Counter {
	return promauto.With(r).NewCounter(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help})
}

func (r *Registry) gauge(name, help string) prometheus.Gauge {
	return promauto.With(r).NewGauge(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help})
}

func (r *Registry) histogram(name, help string, buckets []float64) prometheus.Histogram {
	return promauto.With(r).NewHistogram(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets})
}

func (r *Registry) counterFunc(name, help string, value func() int64) {
	promauto.With(r).NewCounterFunc(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help},
		func() float64 { return float64(value()) })
}

func (r *Registry) gaugeFunc(name, help string, value func() float64) {
	promauto.With(r).NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, value)
}
