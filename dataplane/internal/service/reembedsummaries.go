package service

import (
	"context"
	"errors"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// reembedSummaries gives summaries vectors of the model in use. Being derived, they can be written again.
func (r *run) reembedSummaries(ctx context.Context) (more bool, err error) {
	state := r.state.Reembedding
	page, err := r.store.List(ctx, store.Query{
		Filter: store.Of(memory.KindSummary), Order: store.FirstToLast, After: state.After, Limit: summarySlice, Vectors: true,
	})
	if err != nil {
		return false, err
	}
	var extractive []memory.ID
	var written []fetched[memory.Summary]
	for _, entry := range page.Entries {
		body, err := decode[memory.Summary](entry)
		switch {
		case err != nil:
			return false, err
		case len(entry.VectorIn(state.To.Space)) > 0 || body.Text == "":
		case body.Model == "":
			extractive = append(extractive, body.SessionID)
		default:
			written = append(written, fetched[memory.Summary]{body, writtenRef(body.SessionID, body.EpisodeID), entry})
		}
	}
	if err := errors.Join(r.extractAgain(ctx, extractive), r.embedWritten(ctx, written)); err != nil {
		return false, err
	}
	state.After = page.Next
	return page.Next != nil, nil
}

func (r *run) extractAgain(ctx context.Context, ids []memory.ID) error {
	if len(ids) == 0 {
		return nil
	}
	sessions, records, err := r.extractRecords(ctx, pin{Current: &r.state.Reembedding.To, Copies: true}, ids)
	if err == nil {
		_, err = r.storeDerived(ctx, sessions, records) // one that has changed is due anyway
	}
	return err
}

func (r *run) embedWritten(ctx context.Context, summaries []fetched[memory.Summary]) error {
	if len(summaries) == 0 {
		return nil
	}
	texts := make([]string, len(summaries))
	for i, summary := range summaries {
		texts[i] = summary.body.Text
	}
	e, err := r.target(ctx, r.state.Reembedding.To)
	if err != nil {
		return err
	}
	vectors, err := r.embedTexts(ctx, &e, texts)
	for i, vector := range vectors {
		session := &reading{Scope: r.Scope}
		session.session.ID = summaries[i].body.SessionID
		if err := session.giveVector(ctx, summaries[i], embedded{vector, e.model.Space}); err != nil && !errors.Is(err, errStintOver) {
			return err
		}
	}
	return err
}

// hasLeft reports whether the scope has switched away from a space. Whoever stores a summary asks afterwards, and if so
// stores it again. If not, the switch is still to come, and the step that follows it finds the summary.
func (s *Scope) hasLeft(ctx context.Context, space store.Space) (bool, error) {
	held, err := s.pinned(ctx)
	return held.inUse().Space != space, err
}

// storeEmbedded embeds a summary's text and has it stored, as often as hasLeft says.
func (s *Scope) storeEmbedded(ctx context.Context, text string, embed func(context.Context, string) (embedded, error), put func(embedded) error) error {
	for {
		meaning, err := embed(ctx, text)
		if err == nil {
			err = put(meaning)
		}
		if err != nil || len(meaning.vector) == 0 {
			return err
		}
		if outdated, err := s.hasLeft(ctx, meaning.space); err != nil || !outdated {
			return err
		}
	}
}
