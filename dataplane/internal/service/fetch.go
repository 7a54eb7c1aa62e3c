package service

import (
	"context"
	"errors"

	"github.com/memscope/memscope/dataplane/internal/store"
)

// fetched is a record as it was read. Its entry has no body if there was none.
type fetched[T any] struct {
	body  T
	ref   store.Ref
	entry store.Entry
}

// fetch reads one record, which need not exist.
func fetch[T any](ctx context.Context, s *Scope, ref store.Ref) (f fetched[T], err error) {
	f.ref = ref
	if f.entry, err = s.store.Get(ctx, ref); err != nil {
		return f, ignoreMissing(err)
	}
	f.body, err = decode[T](f.entry)
	return f, err
}

func (f fetched[T]) exists() bool { return len(f.entry.Body) > 0 }

func ignoreMissing(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
