//go:build deploy

package deploy

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/membership/porttest"
)

// controlPlane is a real etcd, API server and controller manager on loopback.
type controlPlane struct {
	url, token string
	client     *http.Client
	env        []string
}

const kubeconfig = `
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
`

func startControlPlane(t *testing.T) *controlPlane {
	dir := t.TempDir()
	etcd, peers := "http://"+porttest.Address(t), "http://"+porttest.Address(t)
	startServer(t, "etcd", "--data-dir="+filepath.Join(dir, "etcd"), "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)

	port, key := porttest.Find(t), writeFile(t, dir, "accounts.key", newKey(t))
	c := &controlPlane{url: fmt.Sprint("https://127.0.0.1:", port), token: rand.Text()}
	startServer(t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--endpoint-reconciler-type=none", // which would refuse a loopback address
		"--token-auth-file="+writeFile(t, dir, "tokens", c.token+",test,test,system:masters\n"), "--authorization-mode=RBAC",
		"--service-account-issuer="+c.url, "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--service-cluster-ip-range=10.0.0.0/24")

	certificate, trusted := filepath.Join(dir, "apiserver.crt"), x509.NewCertPool()
	c.client = &http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	eventually(t, "the API server is ready", func() bool {
		text, _ := os.ReadFile(certificate)
		return trusted.AppendCertsFromPEM(text) && c.call("GET", "/readyz", nil, nil) == nil
	})

	config := writeFile(t, dir, "kubeconfig", fmt.Sprintf(kubeconfig, c.url, certificate, c.token))
	c.env = []string{"HOME=" + dir, "KUBECONFIG=" + config}
	startServer(t, "kube-controller-manager", "--kubeconfig="+config, "--leader-elect=false",
		"--bind-address=127.0.0.1", "--secure-port=0", // it serves nothing
		"--controllers=job,serviceaccount,garbagecollector")
	return c
}

func newKey(t *testing.T) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

// call's error matches fs.ErrNotExist if there is no such object.
func (c *controlPlane) call(method, path string, body, reply any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, c.url+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", cmp.Or(map[string]string{"PATCH": "application/strategic-merge-patch+json"}[method], "application/json"))
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case response.StatusCode >= 300:
		return errors.New(string(text))
	case err != nil || reply == nil:
		return err
	}
	return json.Unmarshal(text, reply)
}

// namespace enforces the restricted Pod Security level.
type namespace struct {
	*controlPlane
	t    *testing.T
	name string
}

func (c *controlPlane) newNamespace(t *testing.T, name string) *namespace {
	labels := object{"pod-security.kubernetes.io/enforce": "restricted"}
	must(t, c.call("POST", "/api/v1/namespaces", object{"metadata": object{"name": name, "labels": labels}}, nil))
	n := &namespace{c, t, name}
	eventually(t, "the namespace has its account", func() bool { return c.call("GET", n.path("serviceaccounts", "default"), nil, nil) == nil })
	return n
}

func (n *namespace) path(parts ...string) string {
	return "/api/v1/namespaces/" + n.name + "/" + strings.Join(parts, "/")
}

func (n *namespace) kubectl(args ...string) *exec.Cmd {
	return command(n.env, "kubectl", append([]string{"--namespace=" + n.name}, args...)...)
}

func (n *namespace) helm(args ...string) *exec.Cmd {
	return command(n.env, "helm", append([]string{"--namespace=" + n.name}, args...)...)
}

// pods lists those of a role, or all if role is empty.
func (n *namespace) pods(role string) []pod {
	var list struct{ Items []pod }
	path := n.path("pods")
	if role != "" {
		path += "?labelSelector=" + roleLabel + "%3D" + role
	}
	must(n.t, n.call("GET", path, nil, &list))
	return list.Items
}

func (n *namespace) jobs() []job {
	var list struct{ Items []job }
	must(n.t, n.call("GET", "/apis/batch/v1/namespaces/"+n.name+"/jobs", nil, &list))
	return list.Items
}

// evict does what draining a node does.
func (n *namespace) evict(p pod) {
	eviction := object{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": object{"name": p.Metadata.Name}}
	must(n.t, n.call("POST", n.path("pods", p.Metadata.Name, "eviction"), eviction, nil))
}

// awaitEnd waits until all Jobs of a release with two servers have the given condition, and no pod runs.
func (n *namespace) awaitEnd(want string) []job {
	const count = 4
	var jobs []job
	eventually(n.t, "every Job has ended", func() bool {
		ended := 0
		jobs = n.jobs()
		for _, j := range jobs {
			if end := j.end(); end.Type == want {
				ended++
			} else if end.Type != "" {
				n.t.Fatalf("%s should be %s, but is %+v", j.Metadata.Name, want, end)
			}
		}
		return ended == count && len(jobs) == count
	})
	for _, p := range n.pods("") {
		if !p.ended() {
			n.t.Errorf("%s is still %s", p.Metadata.Name, p.Status.Phase)
		}
	}
	return jobs
}
