package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/keyed"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// errEnough ends a walk early.
var errEnough = errors.New("enough")

// lookUp calls visit for each of the records that exists.
func lookUp[T any](ctx context.Context, s *Scope, refs []store.Ref, visit func(T, store.Entry) error) error {
	if len(refs) == 0 {
		return nil
	}
	return walk(ctx, s, store.Only(refs...), visit)
}

// missing returns those of some records of one kind that are not stored.
func (s *Scope) missing(ctx context.Context, records []store.Record) ([]store.Record, error) {
	if len(records) == 0 {
		return nil, nil
	}
	refs, stored := make([]store.Ref, len(records)), map[int64]bool{}
	for i, record := range records {
		refs[i] = record.Ref
	}
	err := s.each(ctx, store.Only(refs...), func(entry store.Entry) error {
		stored[entry.Tie] = true
		return nil
	})
	return slices.DeleteFunc(slices.Clone(records), func(record store.Record) bool { return stored[record.Ref.Tie()] }), err
}

// walk is each, with the bodies decoded.
func walk[T any](ctx context.Context, s *Scope, matching store.Filter, visit func(T, store.Entry) error) error {
	return s.each(ctx, matching, decoding(visit))
}

// walkWithVectors is walk, for records that may be written again.
func walkWithVectors[T any](ctx context.Context, s *Scope, matching store.Filter, visit func(T, store.Entry) error) error {
	return s.eachPage(ctx, store.Query{Filter: matching, Order: store.FirstToLast, Vectors: true}, forEach(decoding(visit)))
}

// each calls visit for each record that matches, in the order of their positions.
func (s *Scope) each(ctx context.Context, matching store.Filter, visit func(store.Entry) error) error {
	return s.eachPage(ctx, store.Query{Filter: matching, Order: store.FirstToLast}, forEach(visit))
}

// eachPage reads a page at a time, because small requests can name large records, and an error from visit
// stops it before they are all in memory.
func (s *Scope) eachPage(ctx context.Context, query store.Query, visit func([]store.Entry) error) error {
	query.Limit = cmp.Or(query.Limit, memory.MaxBatch)
	for {
		page, err := s.readPage(ctx, query)
		if err == nil && len(page.Entries) > 0 {
			err = visit(page.Entries)
		}
		if query.After = page.Next; err != nil || query.After == nil {
			return err
		}
	}
}

// readPage is the store's List, but misses no memory or app's workflow that this replica is rewriting.
func (s *Scope) readPage(ctx context.Context, query store.Query) (store.Page, error) {
	if kind := query.Filter.Kinds[0]; (kind == memory.KindMemory || kind == memory.KindWorkflow) && len(query.Filter.Refs) == 0 {
		release, err := s.guardRewrites(ctx, kind, keyed.Shared)
		if err != nil {
			return store.Page{}, err
		}
		defer release()
	}
	return s.store.List(ctx, query)
}

func forEach(visit func(store.Entry) error) func([]store.Entry) error {
	return func(entries []store.Entry) error {
		for _, entry := range entries {
			if err := visit(entry); err != nil {
				return err
			}
		}
		return nil
	}
}

func decoding[T any](visit func(T, store.Entry) error) func(store.Entry) error {
	return func(entry store.Entry) error {
		body, err := decode[T](entry)
		if err != nil {
			return err
		}
		return visit(body, entry)
	}
}

func (s *Scope) putRecords(ctx context.Context, records ...store.Record) error {
	return s.store.Put(ctx, store.Write{Records: records})
}

// deleteInOrder runs some deletes, one after another. Chunks go after their records, for the reason in fill.
func (s *Scope) deleteInOrder(ctx context.Context, filters ...store.Filter) error {
	for _, matching := range filters {
		if _, err := s.store.Delete(ctx, matching); err != nil {
			return err
		}
	}
	return nil
}
