package localstack

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// These ports lie below those that the system gives to outgoing connections, so that a server which is killed
// finds its own free when it starts again.
const firstPort, portRange = 11_000, 19_000

// given belongs to the process, as its ports do. One that parallel tests both found free would go to two servers.
var given sync.Map

// FreePorts returns n consecutive TCP ports that were free a moment ago, and that it has given to no other caller.
func FreePorts(ctx context.Context, n int) (ports []string, err error) {
	for range 100 {
		if ports, err = claim(ctx, firstPort+rand.IntN(portRange-n), n); err == nil {
			return ports, nil
		}
	}
	return nil, fmt.Errorf("looking for %d free ports: %w", n, err)
}

func claim(ctx context.Context, first, n int) (ports []string, _ error) {
	for i := range n {
		port := strconv.Itoa(first + i)
		if _, taken := given.LoadOrStore(port, true); taken {
			return nil, fmt.Errorf("port %s has been given out", port)
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+port)
		if err != nil {
			return nil, err
		}
		_ = listener.Close()
		ports = append(ports, port)
	}
	return ports, nil
}
