package tenant

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weaviate/weaviate-go-client/v4/weaviate/connection"
	"github.com/weaviate/weaviate-go-client/v4/weaviate/fault"
	pb "github.com/weaviate/weaviate/grpc/generated/protocol/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/memscope/memscope/internal/endpoint"
)

const connectTimeout = 5 * time.Second

// Config says where Weaviate is.
type Config struct {
	// URL is the REST endpoint. With https, gRPC uses TLS too.
	URL string
	// GRPC is the gRPC endpoint, as HOST:PORT.
	GRPC   string
	APIKey string
	// CAFile holds, in PEM form, the authorities to trust in place of the system's.
	CAFile string
	// ReplicationFactor applies when the collection is created. Zero is Weaviate's default.
	ReplicationFactor int
}

// Cluster is a connection to Weaviate.
type Cluster struct {
	// REST is the base of the client's API groups. They are built on it one by one, because the client's
	// own constructor blocks on the server with no context, and we must start while Weaviate is down.
	REST *connection.Connection
	// GRPC is a connection of our own: the client's offers only batches, and skips certificate checks.
	GRPC pb.WeaviateClient

	config    Config
	line      *line
	transport *http.Transport
	// ensured is when the collection was last found fit for new tenants.
	ensured atomic.Pointer[time.Time]
}

// Connect prepares a connection. It calls nothing, so it succeeds while Weaviate is down.
func Connect(config Config) (*Cluster, error) {
	server, err := endpoint.Parse("--weaviate", config.URL, "http://weaviate:8080")
	if err != nil {
		return nil, err
	}
	if _, _, err := net.SplitHostPort(config.GRPC); err != nil || strings.Contains(config.GRPC, "/") {
		return nil, fmt.Errorf("--weaviate-grpc %q is not an address such as weaviate:50051", config.GRPC)
	}
	headers := map[string]string{}
	if key := strings.TrimSpace(config.APIKey); key != "" {
		headers["authorization"] = "Bearer " + key
	}
	secure, err := trust(server.Scheme, config.CAFile)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
		// A Service goes on for a while sending connections to a machine that is gone.
		DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
	}
	// What has cut one connection off has most likely done so to the idle ones too.
	line, err := newLine(func() (*grpc.ClientConn, error) { return dial(config.GRPC, secure, headers) }, transport.CloseIdleConnections)
	if err != nil {
		return nil, fmt.Errorf("preparing the gRPC connection to %s: %w", config.GRPC, err)
	}
	base := endpoint.Host(server) + strings.TrimSuffix(server.EscapedPath(), "/")
	rest := connection.NewConnection(server.Scheme, base, &http.Client{Transport: transport}, 0, headers)
	// Without OIDC the client's finalizer blocks for ever, and every other finalizer with it.
	runtime.SetFinalizer(rest, nil)
	return &Cluster{REST: rest, GRPC: pb.NewWeaviateClient(line), config: config, line: line, transport: transport}, nil
}

func dial(address string, secure *tls.Config, headers map[string]string) (*grpc.ClientConn, error) {
	security := insecure.NewCredentials()
	if secure != nil {
		security = credentials.NewTLS(secure)
	}
	authenticate := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn,
		invoke grpc.UnaryInvoker, options ...grpc.CallOption,
	) error {
		return invoke(metadata.NewOutgoingContext(ctx, metadata.New(headers)), method, request, reply, conn, options...)
	}
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(security),
		grpc.WithUnaryInterceptor(authenticate),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(128<<20)),
		// The default backoff reaches two minutes, during which a recovered server would still look down.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
			MinConnectTimeout: connectTimeout,
		}))
}

// Close releases the connections.
func (c *Cluster) Close() error {
	c.transport.CloseIdleConnections()
	return c.line.close()
}

// Reconnect has later calls make new connections, which a Service may lead to another node.
func (c *Cluster) Reconnect() {
	c.transport.CloseIdleConnections()
	c.line.redial()
}

// Ping reports whether Weaviate answers and is ready.
func (c *Cluster) Ping(ctx context.Context) error {
	reply, err := c.REST.RunREST(ctx, "/.well-known/ready", http.MethodGet, nil)
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("weaviate is not ready: status %d", reply.StatusCode)
	}
	return nil
}

// StatusCode returns the HTTP status behind an error of the client: -1 if no reply came, 0 for any other error.
func StatusCode(err error) int {
	if failure, ok := errors.AsType[*fault.WeaviateClientError](err); ok {
		return failure.StatusCode
	}
	return 0
}
