package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-logr/logr"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// fillSlice is how many vectors one scope gets before the next has its turn.
const fillSlice = 128

func chunkKinds() []memory.Kind {
	return []memory.Kind{memory.KindMessageChunk, memory.KindMemoryChunk}
}

func chunksWith(labels ...string) store.Filter {
	return store.Filter{Kinds: chunkKinds(), Where: store.Has(labels...)}
}

// pendingIn selects what waits for a vector, given the space of the model in use.
func pendingIn(space store.Space) store.Filter { return chunksWith(pendingLabel, owedLabel(space)) }

// put stores a write of some documents, and has their pending vectors filled in later.
func (s *Scope) put(ctx context.Context, write store.Write, documents []*document) error {
	err := s.store.Put(ctx, write)
	// A copy too: the switch to its model may have come since the pin was read.
	if slices.ContainsFunc(write.Records, func(record store.Record) bool {
		return slices.Contains(record.Labels, pendingLabel) || slices.Contains(record.Labels, copyLabel)
	}) {
		s.service.vectors.Owe(s)
	}
	if err != nil {
		return err
	}
	return s.catchUp(ctx, documents)
}

// Backfill has the pending vectors of the scopes in use filled in, until ctx ends.
func (s *Service) Backfill(ctx context.Context, log logr.Logger) {
	s.vectors.work(ctx, log, "filling in vectors", func(ctx context.Context, scope *Scope) (bool, error) {
		// A scope that cannot be read counts as lacking nothing.
		missing, err := scope.countPending(ctx)
		if s.vectors.NotePending(scope, missing); missing == 0 {
			return false, err
		}
		if configured, err := scope.configured(ctx); configured == nil && err == nil {
			s.vectors.NotePending(scope, 0)
			return false, nil // they wait for an embedder
		}
		fresh := scope.As(ownActor).newRun(memory.TypeBackfill, memory.TypeBackfill, runState{})
		fresh.workflow.Progress = &memory.Fraction{Total: missing}
		r, err := scope.ensureRun(ctx, fresh)
		if err != nil {
			return true, err
		}
		return s.vectors.push(ctx, r)
	})
}

func (s *Scope) countPending(ctx context.Context) (int64, error) {
	held, err := s.pinned(ctx)
	if err != nil {
		return 0, err
	}
	return s.store.Count(ctx, pendingIn(held.inUse().Space))
}

// backfill fills in a slice of what the model in use owes, unless it is the child of a re-embedding.
func (r *run) backfill(ctx context.Context) (more bool, err error) {
	if r.state.Sweep != nil {
		return r.sweepOn(ctx)
	}
	e, err := r.embedding(ctx)
	if err != nil || e.Embedder == nil {
		return false, err
	}
	filled, more, err := r.fillSome(ctx, e, pendingIn(e.model.Space))
	progress := *cmp.Or(r.workflow.Progress, &memory.Fraction{})
	if progress.Done += int64(filled); !more && err == nil {
		progress.Total = progress.Done
	}
	r.workflow.Progress = &memory.Fraction{Done: progress.Done, Total: max(progress.Done, progress.Total)}
	return more, err
}

// fillSome embeds a slice of some pending chunks, and counts them. What is written meanwhile does not count as more,
// or a busy scope would never switch its model.
func (s *Scope) fillSome(ctx context.Context, e embedding, pending store.Filter) (filled int, more bool, _ error) {
	page, err := s.store.List(ctx, store.Query{Filter: pending, Limit: fillSlice})
	if err != nil || len(page.Entries) == 0 {
		return 0, false, err
	}
	chunks, err := decodeAll[chunkBody](page.Entries)
	if err != nil {
		return 0, false, err
	}
	chunks = withinPage(chunks)
	parents, err := s.parentsOf(ctx, chunks, store.Filter{})
	if err != nil {
		return 0, false, err
	}
	var texts []string
	var live []chunkBody
	for _, chunk := range chunks {
		if parent, found := parents[chunk.Version]; found {
			live, texts = append(live, chunk), append(texts, chunk.Of(parent.Text))
		}
	}
	if len(live) > 0 {
		vectors, err := s.embedTexts(ctx, &e, texts)
		if err == nil {
			err = s.fill(ctx, live, vectors, e.model.Space, parents)
		}
		if err != nil {
			return 0, false, err
		}
	}
	return len(chunks), page.Next != nil || len(chunks) < len(page.Entries), s.dropOrphans(ctx, chunks)
}

// fill writes chunks again, now with their vectors.
//
// A delete may run meanwhile, on any replica. It removes a record before its chunks, and we look for the record
// after writing them. So either it removes what we wrote, or we see that we must.
func (s *Scope) fill(ctx context.Context, chunks []chunkBody, vectors [][]float32, space store.Space, parents map[string]found) error {
	var write store.Write
	documents := map[string]*document{}
	for n, chunk := range chunks {
		d := documents[chunk.Version]
		if d == nil {
			d = parents[chunk.Version].document()
			documents[chunk.Version] = d
		}
		var record store.Record
		if i := slices.Index(d.chunks, chunk.Chunk); chunk.Copy {
			record = d.copyRecord(d.record, chunk.Version, i, space)
		} else {
			record = d.chunkRecord(d.record, chunk.Version, i)
		}
		record.Vector, record.Space = vectors[n], space
		write.Records = append(write.Records, record)
	}
	return s.store.Put(ctx, write)
}

// dropOrphans removes the chunks of records that are gone, or have changed.
func (s *Scope) dropOrphans(ctx context.Context, chunks []chunkBody) error {
	parents, err := s.parentsOf(ctx, chunks, store.Filter{})
	var gone []string
	for _, chunk := range chunks {
		if _, found := parents[chunk.Version]; !found {
			gone = append(gone, chunk.Version)
		}
	}
	if err != nil || len(gone) == 0 {
		return err
	}
	return s.deleteInOrder(ctx, chunksWith(gone...))
}
