//go:build deploy

package deploy

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hetvec/hetvec/internal/membership/porttest"
)

func TestPromtoolPassesTheRulesAndTheirTests(t *testing.T) {
	mustRun(t, command(nil, "promtool", "check", "config", "--lint-fatal", "prometheus/prometheus.yaml"))
	mustRun(t, command(nil, "promtool", "test", "rules", "prometheus/alerts_test.yaml"))
}

// podMonitorDefinition lets the API server store a PodMonitor. It is not the operator's schema.
const podMonitorDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podmonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: PodMonitor, plural: podmonitors}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

type podMonitor struct {
	Selector            struct{ MatchLabels map[string]string }
	PodMetricsEndpoints []struct {
		Port, Interval string
		Relabelings    []object
	}
}

// monitor is a real Prometheus, configured from the chart's PodMonitor as the operator would.
type monitor struct {
	*namespace
	podMonitor
	address, dir string
	began        time.Time
}

func startMonitor(n *namespace) *monitor {
	t := n.t
	var list struct{ Items []struct{ Spec podMonitor } }
	must(t, n.call("GET", "/apis/monitoring.coreos.com/v1/namespaces/"+n.name+"/podmonitors", nil, &list))
	m := &monitor{n, list.Items[0].Spec, porttest.Address(t), t.TempDir(), time.Now()}
	endpoint := m.PodMetricsEndpoints[0]
	rules, err := filepath.Abs("prometheus/alerts.yaml")
	must(t, err)
	config, err := json.Marshal(object{
		"global":     object{"scrape_interval": endpoint.Interval, "evaluation_interval": endpoint.Interval},
		"rule_files": []string{rules},
		"scrape_configs": []object{{
			"job_name": "hetvec", "file_sd_configs": []object{{"files": []string{"targets.json"}}}, "relabel_configs": endpoint.Relabelings,
		}},
	})
	must(t, err)
	snakeCase := strings.NewReplacer("sourceLabels", "source_labels", "targetLabel", "target_label")
	m.discover()
	startServer(t, "prometheus", "--web.listen-address="+m.address, "--storage.tsdb.path="+filepath.Join(m.dir, "data"),
		"--config.file="+writeFile(t, m.dir, "prometheus.yaml", snakeCase.Replace(string(config))))
	return m
}

// discover lists the running pods in a file, since Debian builds Prometheus without Kubernetes discovery.
func (m *monitor) discover() {
	groups := []object{}
	for _, p := range m.pods("") {
		if p.Status.Phase == "Running" && selects(m.Selector.MatchLabels, p.Metadata.Labels) {
			groups = append(groups, object{
				"targets": []string{fmt.Sprint(p.Status.PodIP, ":", p.Spec.Containers[0].port(m.PodMetricsEndpoints[0].Port))},
				"labels":  object{"__meta_kubernetes_pod_name": p.Metadata.Name},
			})
		}
	}
	text, err := json.Marshal(groups)
	must(m.t, err)
	must(m.t, os.Rename(writeFile(m.t, m.dir, "next", string(text)), filepath.Join(m.dir, "targets.json")))
}

// hasData is nil if expression has had a finite value since Prometheus started.
func (m *monitor) hasData(expression string) error {
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.PostForm("http://"+m.address+"/api/v1/query_range", url.Values{
		"query": {expression}, "step": {"500ms"},
		"start": {m.began.Format(time.RFC3339Nano)}, "end": {time.Now().Format(time.RFC3339Nano)},
	})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct{ Result []struct{ Values [][2]any } }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return err
	}
	for _, series := range answer.Data.Result {
		for _, point := range series.Values {
			if value, err := strconv.ParseFloat(point[1].(string), 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
				return nil
			}
		}
	}
	return fmt.Errorf("%s has no data. %s", expression, answer.Error)
}

func (m *monitor) await(expression string) {
	m.t.Helper()
	eventually(m.t, "Prometheus has "+expression, func() bool { return m.hasData(expression) == nil })
}

// checkDashboards runs every query of the committed JSON, with Grafana's variables filled in.
func (m *monitor) checkDashboards(training string) {
	paths, _ := filepath.Glob("grafana/dashboards/*.json")
	variables, queries := strings.NewReplacer("$training", training, "$__rate_interval", "4s"), 0
	for _, path := range paths {
		var dashboard struct {
			Panels []struct {
				Title   string
				Targets []struct{ Expr string }
			}
		}
		must(m.t, json.Unmarshal(readFile(m.t, path), &dashboard))
		for _, panel := range dashboard.Panels {
			for _, target := range panel.Targets {
				queries++
				if err := m.hasData(variables.Replace(target.Expr)); err != nil {
					m.t.Errorf("%s, %s: %v", path, panel.Title, err)
				}
			}
		}
	}
	if m.t.Logf("ran %d dashboard queries", queries); queries == 0 {
		m.t.Error("the dashboards have no queries")
	}
}
