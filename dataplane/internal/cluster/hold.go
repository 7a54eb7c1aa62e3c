package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/internal/pause"
)

// holdPoll is how often a run that deletes looks at the watch's copy of its scope.
const holdPoll = 50 * time.Millisecond

// untilHeld uses a scope, and stops if it gets a legal hold. A run may last an hour.
func (d *Directory) untilHeld(ctx context.Context, scope *v1alpha1.MemoryScope, use scopes.Use) error {
	if d.latest(ctx, scope).Spec.LegalHold {
		return scopes.ErrLegalHold
	}
	opened, err := d.openFor(memory.TypePrune, scope)
	if err != nil {
		return err
	}
	return d.stoppedByHold(ctx, scope, func(ctx context.Context) error { return use(ctx, opened) })
}

func (d *Directory) stoppedByHold(ctx context.Context, scope *v1alpha1.MemoryScope, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer pause.Every(ctx, holdPoll, func(ctx context.Context) {
		if d.latest(ctx, scope).Spec.LegalHold {
			cancel(scopes.ErrLegalHold)
		}
	})()
	if err := work(ctx); err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	return nil
}
