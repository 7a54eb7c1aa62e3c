package localstack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// Weaviate is a one-node Weaviate server.
type Weaviate struct {
	// URL is the base of the REST API.
	URL string
	// GRPC is the host and port of the gRPC API.
	GRPC string
	// APIKey opens both.
	APIKey string

	process     *Process
	binary, dir string
	args, env   []string
}

// StartWeaviate starts bin/weaviate with its data and log in dir, and waits until it is ready.
func StartWeaviate(ctx context.Context, dir string) (*Weaviate, error) {
	binary, err := Binary("weaviate")
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	ports, err := FreePorts(ctx, 6)
	if err != nil {
		return nil, err
	}
	key := rand.Text()
	w := &Weaviate{
		URL:    "http://127.0.0.1:" + ports[0],
		GRPC:   "127.0.0.1:" + ports[1],
		APIKey: key,
		binary: binary,
		dir:    dir,
		args:   []string{"--scheme=http", "--host=127.0.0.1", "--port=" + ports[0]},
		env: []string{
			"GRPC_PORT=" + ports[1],
			"CLUSTER_GOSSIP_BIND_PORT=" + ports[2],
			"CLUSTER_DATA_BIND_PORT=" + ports[3],
			"RAFT_PORT=" + ports[4],
			"RAFT_INTERNAL_RPC_PORT=" + ports[5],
			"CLUSTER_HOSTNAME=node1",
			"CLUSTER_ADVERTISE_ADDR=127.0.0.1",
			"CLUSTER_BIND_ADDR=127.0.0.1",
			"RAFT_BOOTSTRAP_EXPECT=1",
			"RAFT_TIMEOUTS_MULTIPLIER=1",

			// The gRPC and data ports bind every interface, so both need a password.
			"AUTHENTICATION_ANONYMOUS_ACCESS_ENABLED=false",
			"AUTHENTICATION_APIKEY_ENABLED=true",
			"AUTHENTICATION_APIKEY_USERS=memscope",
			"AUTHENTICATION_APIKEY_ALLOWED_KEYS=" + key,
			"CLUSTER_BASIC_AUTH_USERNAME=memscope",
			"CLUSTER_BASIC_AUTH_PASSWORD=" + rand.Text(),

			"DISABLE_TELEMETRY=true",
			"GO_PROFILING_DISABLE=true",
			"DEFAULT_VECTORIZER_MODULE=none",
			"API_BASED_MODULES_DISABLED=true",
			"AUTOSCHEMA_ENABLED=false",
			"PERSISTENCE_DATA_PATH=" + filepath.Join(dir, "weaviate"),
			// By default, shards turn read-only on a disk that is 90% full.
			"DISK_USE_READONLY_PERCENTAGE=100",
		},
	}
	if err := w.Start(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

// Start runs the server again after Kill or Stop, on the same data and ports,
// and waits until it is ready.
func (w *Weaviate) Start(ctx context.Context) error {
	if w.process != nil && w.process.Err() == nil {
		return errors.New("start Weaviate: it is already running")
	}
	process, err := StartProcess(filepath.Join(w.dir, "weaviate.log"), w.env, w.binary, w.args...)
	if err != nil {
		return fmt.Errorf("start Weaviate: %w", err)
	}
	w.process = process
	return process.AwaitOK(ctx, http.DefaultClient, w.URL+"/v1/.well-known/ready")
}

// Kill ends the server with SIGKILL and waits for it.
func (w *Weaviate) Kill() { w.process.Kill() }

// Stop shuts the server down and waits for it.
func (w *Weaviate) Stop() { w.process.Stop() }

// Pause freezes the server, so that its ports accept connections and never answer.
func (w *Weaviate) Pause() { w.process.Pause() }

// Resume undoes Pause.
func (w *Weaviate) Resume() { w.process.Resume() }
