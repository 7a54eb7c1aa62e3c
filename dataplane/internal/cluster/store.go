package cluster

import (
	"context"
	"errors"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// maxReloads is more than one, since a tenant may still be changing state when it is first loaded.
const maxReloads = 3

// tenantStore has an idle or waking scope's tenant loaded when a call needs it, and says when the scope's size may have changed.
type tenantStore struct {
	store.Store
	reload  func(context.Context) bool
	resized func()
}

// loaded repeats a call. That is safe for each of a store's: a Put replaces, and a Delete finishes.
func loaded[T any](ctx context.Context, s tenantStore, call func() (T, error)) (T, error) {
	for reloads := 0; ; reloads++ {
		result, err := call()
		if !errors.Is(err, store.ErrUnloaded) || reloads == maxReloads || !s.reload(ctx) {
			return result, err
		}
	}
}

// counted reports whether status.size counts a kind.
func counted(kind memory.Kind) bool {
	return kind == memory.KindSession || kind == memory.KindMessage || kind == memory.KindMemory || kind == memory.KindWorkflow
}

func (s tenantStore) Put(ctx context.Context, write store.Write) error {
	if slices.ContainsFunc(write.Records, func(record store.Record) bool { return counted(record.Ref.Kind) }) {
		defer s.resized()
	}
	next := write
	_, err := loaded(ctx, s, func() (any, error) {
		err := s.Store.Put(ctx, next)
		if err != nil {
			// A shard that closes under a write may keep a record that some of its indexes lack.
			next.Records = slices.Clone(write.Records)
			for i := range next.Records {
				next.Records[i].New = false
			}
			next.Confirm = slices.Concat(write.Confirm, next.Records)
		}
		return nil, err
	})
	return err
}

func (s tenantStore) Delete(ctx context.Context, filter store.Filter) (int64, error) {
	if slices.ContainsFunc(filter.Kinds, counted) {
		defer s.resized()
	}
	return loaded(ctx, s, func() (int64, error) { return s.Store.Delete(ctx, filter) })
}

func (s tenantStore) Get(ctx context.Context, ref store.Ref) (store.Entry, error) {
	return loaded(ctx, s, func() (store.Entry, error) { return s.Store.Get(ctx, ref) })
}

func (s tenantStore) List(ctx context.Context, query store.Query) (store.Page, error) {
	return loaded(ctx, s, func() (store.Page, error) { return s.Store.List(ctx, query) })
}

func (s tenantStore) Search(ctx context.Context, search store.Search) ([]store.Entry, error) {
	return loaded(ctx, s, func() ([]store.Entry, error) { return s.Store.Search(ctx, search) })
}

func (s tenantStore) SearchCost(ctx context.Context) (int, error) {
	return loaded(ctx, s, func() (int, error) { return s.Store.SearchCost(ctx) })
}

func (s tenantStore) Count(ctx context.Context, filter store.Filter) (int64, error) {
	return loaded(ctx, s, func() (int64, error) { return s.Store.Count(ctx, filter) })
}

func (s tenantStore) Tally(ctx context.Context, filter store.Filter) (memory.Tally, error) {
	return loaded(ctx, s, func() (memory.Tally, error) { return s.Store.Tally(ctx, filter) })
}
