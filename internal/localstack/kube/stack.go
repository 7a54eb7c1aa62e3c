package kube

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/memscope/memscope/internal/localstack"
)

// Backends is what memscope runs against: a cluster that has its CRDs and RBAC, and Weaviate.
type Backends struct {
	*ControlPlane
	Weaviate *localstack.Weaviate
}

// StartBackends starts them with their data and logs in dir.
func StartBackends(ctx context.Context, dir string) (*Backends, error) {
	b := &Backends{}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		b.ControlPlane, err = StartControlPlane(ctx, dir, "config/crd", "config/rbac")
		return err
	})
	group.Go(func() (err error) {
		b.Weaviate, err = localstack.StartWeaviate(ctx, dir)
		return err
	})
	if err := group.Wait(); err != nil {
		b.Stop()
		return nil, err
	}
	return b, nil
}

// Stop ends them for good.
func (b *Backends) Stop() {
	if b.ControlPlane != nil {
		b.ControlPlane.Stop()
	}
	if b.Weaviate != nil {
		b.Weaviate.Kill()
	}
}

// StackOptions configure a Stack. Only Dir is required.
type StackOptions struct {
	// Dir takes the data and the logs.
	Dir string
	// Embedder is the data plane's default embedder. The default is none.
	Embedder string
	// ServeFlags are more flags for the data plane.
	ServeFlags []string
	// Env has more variables for the operator and the data plane.
	Env []string
	// Listen is the data plane's address. The default is a free port on loopback.
	Listen string
}

// Stack is Backends with the operator and the data plane, each under its own RBAC.
type Stack struct {
	*Backends
	DataplaneURL string

	options    StackOptions
	binary     string
	components []*localstack.Process
}

// StartStack starts a Stack and waits until all of it is ready.
func StartStack(ctx context.Context, options StackOptions) (_ *Stack, err error) {
	binary, err := localstack.Binary("memscope")
	if err != nil {
		return nil, err
	}
	backends, err := StartBackends(ctx, options.Dir)
	if err != nil {
		return nil, err
	}
	s := &Stack{Backends: backends, options: options, binary: binary}
	if err := s.startComponents(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Stack) startComponents(ctx context.Context) error {
	ports, err := localstack.FreePorts(ctx, 2)
	if err != nil {
		return err
	}
	probes, listen := "127.0.0.1:"+ports[0], cmp.Or(s.options.Listen, "127.0.0.1:"+ports[1])
	s.DataplaneURL = "http://" + listen

	if err := s.startComponent(ctx, "operator", "http://"+probes, "operator", "--dataplane-url="+s.DataplaneURL,
		"--health-probe-bind-address="+probes, "--leader-elect", "--leader-election-namespace="+Namespace); err != nil {
		return err
	}
	return s.startComponent(ctx, "dataplane", s.DataplaneURL, append([]string{"serve", "--kubernetes",
		"--listen=" + listen, "--embedder=" + cmp.Or(s.options.Embedder, "none")}, s.options.ServeFlags...)...)
}

func (s *Stack) startComponent(ctx context.Context, name, probeURL string, args ...string) error {
	kubeconfig, err := s.KubeconfigFor(ctx, "memscope-"+name)
	if err != nil {
		return err
	}
	env := append([]string{"MEMSCOPE_WEAVIATE_API_KEY=" + s.Weaviate.APIKey}, s.options.Env...)
	process, err := localstack.StartProcess(s.path(name+".log"), env, s.binary,
		append(args, "--kubeconfig="+kubeconfig, "--weaviate="+s.Weaviate.URL, "--weaviate-grpc="+s.Weaviate.GRPC)...)
	if err != nil {
		return err
	}
	s.components = append(s.components, process)
	return process.AwaitOK(ctx, http.DefaultClient, probeURL+"/readyz")
}

// Components returns the processes of the operator and the data plane.
func (s *Stack) Components() (operator, dataplane *localstack.Process) {
	return s.components[0], s.components[1]
}

// Restart shuts down the data plane and the operator, and starts them anew at the same DataplaneURL.
func (s *Stack) Restart(ctx context.Context) error {
	s.stopComponents()
	s.options.Listen = strings.TrimPrefix(s.DataplaneURL, "http://")
	return s.startComponents(ctx)
}

func (s *Stack) stopComponents() {
	for _, process := range slices.Backward(s.components) {
		process.Stop()
	}
	s.components = nil
}

// Err is nil while the control plane, the operator and the data plane all run.
// Otherwise it says which ended, and quotes its log.
func (s *Stack) Err() error {
	var ended []error
	for _, process := range slices.Concat(s.processes, s.components) {
		ended = append(ended, process.Err())
	}
	return errors.Join(ended...)
}

// Stop shuts down the data plane and the operator, and then ends the rest.
func (s *Stack) Stop() {
	s.stopComponents()
	s.Backends.Stop()
}
