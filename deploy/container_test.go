//go:build deploy

package deploy

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// prepare makes the command of a container, as the API server has it. Its file system is a folder
// with a link for each mount, which is enough because the chart's paths are all relative.
func (k *kubelet) prepare(r *run, c container) (*exec.Cmd, error) {
	root := filepath.Join(k.dir, r.Metadata.Name, "containers", c.Name)
	for _, mount := range c.VolumeMounts {
		source, err := k.volumeFolder(r, r.Spec.Volumes[slices.IndexFunc(r.Spec.Volumes, func(v volume) bool { return v.Name == mount.Name })])
		link := filepath.Join(root, mount.MountPath)
		if err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(source, link)); err != nil {
			return nil, err
		}
	}
	var env, references []string
	for _, v := range c.Env {
		value, err := k.value(r, v)
		if err != nil {
			return nil, fmt.Errorf("%s: %s", v.Name, err.Error())
		}
		env, references = append(env, v.Name+"="+value), append(references, "$("+v.Name+")", value)
	}
	args := slices.Concat(c.Command[1:], c.Args)
	for i, arg := range args {
		var err error
		if args[i], err = k.resolve(strings.NewReplacer(references...).Replace(arg)); err != nil {
			return nil, err
		}
	}
	cmd := command(env, filepath.Join(k.bin, c.Command[0]), args...)
	cmd.Dir = filepath.Join(root, c.WorkingDir)
	return cmd, nil
}

func (k *kubelet) claimFolder(name string) string { return filepath.Join(k.dir, "claims", name) }

func (k *kubelet) volumeFolder(r *run, v volume) (string, error) {
	if claim := v.PersistentVolumeClaim; claim != nil {
		folder := k.claimFolder(claim.ClaimName)
		return folder, errors.Join(k.call("GET", k.path("persistentvolumeclaims", claim.ClaimName), nil, nil), os.MkdirAll(folder, 0o700))
	}
	folder := filepath.Join(k.dir, r.Metadata.Name, "volumes", v.Name)
	err := os.MkdirAll(folder, 0o700)
	for _, item := range v.DownwardAPI.Items {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, item.Path), []byte(r.field(item.FieldRef)), 0o600))
	}
	return folder, err
}

func (r *run) field(ref fieldRef) string {
	fields := map[string]string{"status.podIP": r.ip}
	for key, value := range r.Metadata.Annotations {
		fields["metadata.annotations['"+key+"']"] = value
	}
	return fields[ref.FieldPath]
}

func (k *kubelet) value(r *run, v variable) (string, error) {
	switch from := v.ValueFrom; {
	case from.FieldRef != nil:
		return r.field(*from.FieldRef), nil
	case from.SecretKeyRef != nil:
		var secret struct{ Data map[string][]byte }
		err := k.call("GET", k.path("secrets", from.SecretKeyRef.Name), nil, &secret)
		if len(secret.Data[from.SecretKeyRef.Key]) == 0 { // hetvec would do without one on loopback
			err = errors.Join(err, errors.New("the Secret has no such key"))
		}
		return string(secret.Data[from.SecretKeyRef.Key]), err
	case from.ConfigMapKeyRef != nil:
		var config struct{ Data map[string]string }
		err := k.call("GET", k.path("configmaps", from.ConfigMapKeyRef.Name), nil, &config)
		return config.Data[from.ConfigMapKeyRef.Key], err
	}
	return v.Value, nil
}

// serviceIP stands in for DNS. A process cannot be given a resolver of its own, so the name of the
// namespace's one Service is replaced by this address, which the pod that it selects always gets.
func (k *kubelet) serviceIP() string { return k.subnet + "1" }

func (k *kubelet) resolve(arg string) (string, error) {
	address, isJoin := strings.CutPrefix(arg, "--join=")
	if !isJoin {
		return arg, nil
	}
	name, port, err := net.SplitHostPort(address)
	if err == nil {
		err = k.call("GET", k.path("services", name), nil, nil)
	}
	return "--join=" + net.JoinHostPort(k.serviceIP(), port), err
}

func (k *kubelet) isBehindService(p pod) bool {
	var services struct {
		Items []struct {
			Spec struct{ Selector map[string]string }
		}
	}
	k.check(k.call("GET", k.path("services"), nil, &services))
	return len(services.Items) == 1 && selects(services.Items[0].Spec.Selector, p.Metadata.Labels)
}
