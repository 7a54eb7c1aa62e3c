package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/pause"
)

const (
	// slicesAtOnce bounds a replica's memory, and leaves room beside the chat models' slow ones.
	slicesAtOnce = 64
	// stopTimeout lets the slices that are cut off store how far they came.
	stopTimeout  = 5 * time.Second
	longestPause = 30 * time.Second
)

// Work takes slices until ctx ends. While Temporal cannot be reached, it says so and keeps trying.
func (t *Temporal) Work(ctx context.Context, visit service.Visit) {
	for rest := time.Second; ; rest = min(2*rest, longestPause) {
		if err := t.work(ctx, visit); ctx.Err() == nil {
			t.log.Error(err, "Temporal cannot be used, so workflows wait")
		}
		if pause.For(ctx, rest) != nil {
			return
		}
	}
}

func (t *Temporal) work(ctx context.Context, visit service.Visit) error {
	// A worker's start takes no context, and would hold a shutdown up.
	if err := t.checkHealth(ctx); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	w := worker.New(t.client, t.queue, worker.Options{
		BackgroundActivityContext: logr.NewContext(ctx, t.log), WorkerStopTimeout: stopTimeout, OnFatalError: fail,
		MaxConcurrentActivityExecutionSize: slicesAtOnce, MaxHeartbeatThrottleInterval: heartbeatTimeout / 3,
	})
	for _, name := range service.OwnTypes() {
		w.RegisterWorkflowWithOptions(execute, workflow.RegisterOptions{Name: name})
	}
	a := activities{visit}
	w.RegisterActivityWithOptions(a.advance, activity.RegisterOptions{Name: advanceActivity})
	w.RegisterActivityWithOptions(a.cancel, activity.RegisterOptions{Name: cancelActivity})
	defer w.Stop()
	if err := w.Start(); err != nil {
		return err
	}
	t.log.Info("running workflows on Temporal", "taskQueue", t.queue)
	<-ctx.Done()
	return context.Cause(ctx)
}

type activities struct{ visit service.Visit }

func (a activities) advance(ctx context.Context, run service.Run) (outcome service.Outcome, _ error) {
	err := a.use(ctx, run, func(ctx context.Context, scope *service.Scope) (final bool, err error) {
		outcome, err = scope.Advance(ctx, run)
		return outcome.Status.Ended(), err
	})
	return outcome, err
}

func (a activities) cancel(ctx context.Context, run service.Run) error {
	return a.use(ctx, run, func(ctx context.Context, scope *service.Scope) (bool, error) {
		return false, scope.As("temporal").CancelRun(ctx, run)
	})
}

// use does some work on a run's scope, with heartbeats. Temporal gets only the words of an error that a caller would.
func (a activities) use(ctx context.Context, run service.Run, work func(context.Context, *service.Scope) (final bool, err error)) error {
	defer beat(ctx)()
	var final, opened bool
	err := a.visit(ctx, run, func(ctx context.Context, scope *service.Scope) (err error) {
		opened = true
		final, err = work(ctx, scope)
		return err
	})
	if err == nil {
		return nil
	}
	// A scope that is gone or asleep would be asked for ever. If it comes back, its run gets a new execution.
	absent := errors.Is(err, store.ErrUnloaded) || (!opened && !fault.Is(err, fault.Unavailable))
	if log := logr.FromContextOrDiscard(ctx); ctx.Err() == nil && !absent {
		log.Error(err, "a step of a workflow failed", "scope", run.Scope, "workflow", run.Workflow, "step", run.Step)
	}
	_, message := fault.Public(err)
	if ctx.Err() != nil {
		message = "the step was cut off"
	}
	return temporal.NewApplicationErrorWithOptions(message, "step", temporal.ApplicationErrorOptions{
		NonRetryable: final || (absent && !run.Deletes()), Category: temporal.ApplicationErrorCategoryBenign, // it is logged above
	})
}

// beat tells Temporal that the worker lives, and is how it learns of a cancellation.
func beat(ctx context.Context) (stop func()) {
	return pause.Every(ctx, heartbeatTimeout/6, func(ctx context.Context) { activity.RecordHeartbeat(ctx) })
}
