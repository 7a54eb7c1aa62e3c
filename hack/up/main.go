// Up runs a Kubernetes control plane, Weaviate, the operator and the data plane
// as local processes. Ctrl-C stops them all and deletes their data.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/memscope/memscope/internal/localstack/kube"
	"github.com/memscope/memscope/internal/pause"
)

const directions = `
Data plane  %[1]s
Kubernetes  %[2]s
Weaviate    %[3]s, gRPC %[4]s, API key %[5]s
Logs        %[6]s/*.log

In another terminal:

  export KUBECONFIG=%[7]s
  bin/kubectl apply -k config/samples
  bin/kubectl wait --for=condition=Ready memoryscope/support
  secret() { bin/kubectl get secret support-memscope -o go-template="{{.data.$1 | base64decode}}"; }
  curl -H "Authorization: Bearer $(secret token)" "$(secret url)/stats"

There is no node, so pruning Jobs are created and never run. Ctrl-C stops everything.
`

func main() {
	var options kube.StackOptions
	flag.StringVar(&options.Embedder, "embedder", "local", "the data plane's default embedder: local or none")
	flag.StringVar(&options.Listen, "listen", "", "the data plane's address (default: a free port on loopback)")
	flag.Parse()
	if err := up(options); err != nil {
		fmt.Fprintln(os.Stderr, "up:", err)
		os.Exit(1)
	}
}

func up(options kube.StackOptions) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if options.Dir, err = os.MkdirTemp("", "memscope-up-"); err != nil {
		return err
	}

	fmt.Println("Starting etcd, kube-apiserver, kube-controller-manager, Weaviate, the operator and the data plane...")
	if err := run(ctx, options); ctx.Err() == nil {
		return fmt.Errorf("%w\nThe logs are kept in %s", err, options.Dir)
	}
	return os.RemoveAll(options.Dir)
}

// run returns when ctx ends or a process does.
func run(ctx context.Context, options kube.StackOptions) error {
	stack, err := kube.StartStack(ctx, options)
	if err != nil {
		return err
	}
	defer stack.Stop()
	fmt.Printf(directions, stack.DataplaneURL, stack.Config.Host,
		stack.Weaviate.URL, stack.Weaviate.GRPC, stack.Weaviate.APIKey, options.Dir, stack.Kubeconfig)

	for stack.Err() == nil {
		if err := pause.For(ctx, time.Second); err != nil {
			return err
		}
	}
	return stack.Err()
}
