// Command fetch puts the local embedder's model in the hub's cache, so that later runs need no network.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/memscope/memscope/dataplane/internal/embed/local"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	_, err := local.Open(ctx, local.Options{Progress: os.Stderr})
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
