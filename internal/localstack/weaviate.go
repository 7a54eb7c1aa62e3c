package localstack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Weaviate is a Weaviate server: alone, or one node of a cluster.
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
	nodes, err := StartWeaviateCluster(ctx, dir)
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// The ports of a node. On one host, its peers take the last to be the one after raftPort.
const (
	restPort = iota
	grpcPort
	gossipPort
	dataPort
	raftPort
	raftRPCPort
	portsPerNode
)

// StartWeaviateCluster starts one node in each folder, and waits until all are ready.
func StartWeaviateCluster(ctx context.Context, dirs ...string) ([]*Weaviate, error) {
	binary, err := Binary("weaviate")
	if err != nil {
		return nil, err
	}
	free, err := FreePorts(ctx, portsPerNode*len(dirs))
	if err != nil {
		return nil, err
	}
	ports := slices.Collect(slices.Chunk(free, portsPerNode))
	key, password := rand.Text(), rand.Text()
	nodes := make([]*Weaviate, len(dirs))
	group, ctx := errgroup.WithContext(ctx)
	for i, dir := range dirs {
		nodes[i] = newWeaviate(binary, dir, key, password, ports[i])
		nodes[i].env = append(nodes[i].env, membership(i, ports)...)
		group.Go(func() error {
			if err := os.MkdirAll(dir, 0o700); err != nil {
				return err
			}
			return nodes[i].Start(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		for _, node := range nodes {
			if node.process != nil {
				node.Kill()
			}
		}
		return nil, err
	}
	return nodes, nil
}

// membership tells a node its name, and where the others are.
func membership(node int, ports [][]string) []string {
	env := []string{fmt.Sprint("CLUSTER_HOSTNAME=node", node+1), fmt.Sprint("RAFT_BOOTSTRAP_EXPECT=", len(ports))}
	if len(ports) == 1 {
		return env
	}
	var gossip, raft []string
	for i, other := range ports {
		raft = append(raft, fmt.Sprintf("node%d:%s", i+1, other[raftPort]))
		// Its own address too, because a node that reaches none of them gives up.
		gossip = append(gossip, "127.0.0.1:"+other[gossipPort])
	}
	return append(env, "CLUSTER_IN_LOCALHOST=true", "CLUSTER_JOIN="+strings.Join(gossip, ","), "RAFT_JOIN="+strings.Join(raft, ","))
}

func newWeaviate(binary, dir, key, password string, ports []string) *Weaviate {
	return &Weaviate{
		URL:    "http://127.0.0.1:" + ports[restPort],
		GRPC:   "127.0.0.1:" + ports[grpcPort],
		APIKey: key,
		binary: binary,
		dir:    dir,
		args:   []string{"--scheme=http", "--host=127.0.0.1", "--port=" + ports[restPort]},
		env: []string{
			"GRPC_PORT=" + ports[grpcPort],
			"CLUSTER_GOSSIP_BIND_PORT=" + ports[gossipPort],
			"CLUSTER_DATA_BIND_PORT=" + ports[dataPort],
			"RAFT_PORT=" + ports[raftPort],
			"RAFT_INTERNAL_RPC_PORT=" + ports[raftRPCPort],
			"CLUSTER_ADVERTISE_ADDR=127.0.0.1",
			"CLUSTER_BIND_ADDR=127.0.0.1",
			"RAFT_TIMEOUTS_MULTIPLIER=1",

			// The gRPC and data ports bind every interface, so both need a password.
			"AUTHENTICATION_ANONYMOUS_ACCESS_ENABLED=false",
			"AUTHENTICATION_APIKEY_ENABLED=true",
			"AUTHENTICATION_APIKEY_USERS=memscope",
			"AUTHENTICATION_APIKEY_ALLOWED_KEYS=" + key,
			"CLUSTER_BASIC_AUTH_USERNAME=memscope",
			"CLUSTER_BASIC_AUTH_PASSWORD=" + password,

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
