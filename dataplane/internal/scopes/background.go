package scopes

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/pause"
)

const (
	// usagePeriod is how far behind other replicas' stats may be, and how much of its count a killed replica loses.
	usagePeriod = 2 * time.Second
	// readsPeriod leaves most of the two seconds within which a read shows in the audit log.
	readsPeriod = 500 * time.Millisecond
	// flushTimeout fits between the end of the last request and the end of a Pod's 30 seconds.
	flushTimeout = 4 * time.Second
)

// Run does the scopes' background work until ctx ends.
func (o *Opener) Run(ctx context.Context) error {
	var work sync.WaitGroup
	work.Go(func() { o.service.Backfill(ctx, o.Log) })
	work.Go(func() { o.service.Summarise(ctx, o.Log) })
	work.Go(func() { o.service.RunChat(ctx, o.Log) })
	work.Go(func() { o.service.Resume(ctx, o.Log) })
	work.Go(func() {
		every(ctx, readsPeriod, func(ctx context.Context) {
			if err := o.service.FlushReads(ctx); err != nil {
				o.Log.Error(err, "the store is not taking audit events")
			}
		})
	})
	every(ctx, usagePeriod, func(ctx context.Context) {
		// What is not stored stays due, and requests already report a store that is down.
		if err := o.service.FlushUsage(ctx); err != nil {
			o.Log.V(1).Info("embedding usage is not stored yet", "cause", err.Error())
		}
	})
	work.Wait()
	return nil
}

func every(ctx context.Context, period time.Duration, flush func(context.Context)) {
	for pause.For(ctx, period) == nil {
		bounded, cancel := context.WithTimeout(ctx, flushTimeout)
		flush(bounded)
		cancel()
	}
}

// Flush stores the audit events of reads, and what the scopes have spent. Call it after the last request.
func (o *Opener) Flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	return errors.Join(o.service.FlushReads(ctx), o.service.FlushUsage(ctx))
}

// Forget drops what is remembered of a scope that was deleted, so that a later one of its name starts afresh.
func (o *Opener) Forget(scope *v1alpha1.MemoryScope) {
	o.service.Forget(Name(scope))
	o.limiters.Delete(Name(scope))
}
