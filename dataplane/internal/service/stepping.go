package service

import (
	"context"
	"errors"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// With these the stores' acceptance suite takes background work a step at a time, and so sets up its races exactly.

// FillVectors embeds some of the chunks whose vectors are pending, outside any workflow, and reports whether it found any.
func (s *Scope) FillVectors(ctx context.Context) (found bool, _ error) {
	e, err := s.embedding(ctx)
	if err != nil || e.Embedder == nil {
		return false, err
	}
	filled, _, err := s.fillSome(ctx, e, pendingIn(e.model.Space))
	return filled > 0, err
}

// SummariseDue stores some of the summaries that are behind, rested or not, and reports whether it found any.
func (s *Scope) SummariseDue(ctx context.Context) (found bool, err error) {
	return s.summariseDue(ctx, store.Of(memory.KindDue))
}

// ReadUnread gives some sessions a stint with the chat model, due or not, and reports whether it found any.
func (s *Scope) ReadUnread(ctx context.Context) (found bool, err error) {
	next, err := s.nextUnread(ctx, store.Of(memory.KindUnread), nil)
	for _, mark := range next {
		err = errors.Join(err, s.runStint(ctx, mark.body, mark.entry.Time))
	}
	return len(next) > 0, err
}
