// Package pause waits in a way that a context can cut short.
package pause

import (
	"context"
	"sync"
	"time"
)

// For returns nil after a while, or the context's error as soon as that ends.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// Every runs a step after each interval, until ctx ends or stop is called. stop ends the step's context, and waits for it.
func Every(ctx context.Context, interval time.Duration, step func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for For(ctx, interval) == nil {
			step(ctx)
		}
	})
	return func() { cancel(); running.Wait() }
}
