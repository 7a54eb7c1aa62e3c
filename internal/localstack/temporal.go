package localstack

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
)

// Temporal is Temporal's development server, with the namespace "default". It keeps its state in memory.
type Temporal struct {
	*Process
	// Address is the host and port of its gRPC API.
	Address string
}

// StartTemporal starts bin/temporal with its log in dir, and waits until it is ready.
func StartTemporal(ctx context.Context, dir string) (*Temporal, error) {
	binary, err := Binary("temporal")
	if err != nil {
		return nil, err
	}
	ports, err := FreePorts(ctx, 2)
	if err != nil {
		return nil, err
	}
	process, err := StartProcess(filepath.Join(dir, "temporal.log"), nil, binary,
		"server", "start-dev", "--headless", "--disable-config-file", "--ip=127.0.0.1", "--port="+ports[0], "--http-port="+ports[1])
	if err != nil {
		return nil, fmt.Errorf("start Temporal: %w", err)
	}
	return &Temporal{Process: process, Address: "127.0.0.1:" + ports[0]},
		process.AwaitOK(ctx, http.DefaultClient, "http://127.0.0.1:"+ports[1]+"/api/v1/namespaces/default")
}
