//go:build deploy

package deploy

// The parts of Kubernetes objects that the tests read.

type object = map[string]any

const roleLabel = "app.kubernetes.io/component"

type metadata struct {
	Name, DeletionTimestamp string
	Labels, Annotations     map[string]string
}

type condition struct{ Type, Status, Reason string }

type job struct {
	Metadata metadata
	Status   struct {
		Ready, Failed int
		Conditions    []condition
	}
}

func (j job) end() condition {
	for _, c := range j.Status.Conditions {
		if (c.Type == "Complete" || c.Type == "Failed") && c.Status == "True" {
			return c
		}
	}
	return condition{}
}

type pod struct {
	Metadata metadata
	Spec     struct {
		InitContainers, Containers []container
		Volumes                    []volume
	}
	Status struct{ Phase, PodIP string }
}

func (p pod) ended() bool { return p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed" }

type container struct {
	Name, WorkingDir string
	Command, Args    []string
	Env              []variable
	Ports            []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                  []struct{ Name, MountPath string }
	ReadinessProbe, LivenessProbe probe
}

func (c container) port(name string) int {
	for _, p := range c.Ports {
		if p.Name == name {
			return p.ContainerPort
		}
	}
	return 0
}

type probe struct{ HTTPGet struct{ Path, Port string } }

type variable struct {
	Name, Value string
	ValueFrom   struct {
		FieldRef                      *fieldRef
		SecretKeyRef, ConfigMapKeyRef *struct{ Name, Key string }
	}
}

type fieldRef struct{ FieldPath string }

type volume struct {
	Name                  string
	PersistentVolumeClaim *struct{ ClaimName string }
	DownwardAPI           struct {
		Items []struct {
			Path     string
			FieldRef fieldRef
		}
	}
}

// selects reports whether labels has everything that a selector asks for.
func selects(selector, labels map[string]string) bool {
	for key, value := range selector {
		if labels[key] != value {
			return false
		}
	}
	return len(selector) > 0
}
