package service

import (
	"context"
	"errors"
	"time"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// chatProgress says how far the chat model has read a session. It holds no text, and is exported as it is.
type chatProgress struct {
	SessionID memory.ID `json:"session_id"`
	// FactsThroughID is the last message that was read for facts, and FactsThroughTurn its number.
	FactsThroughID   memory.ID `json:"facts_through_id,omitempty"`
	FactsThroughTurn int64     `json:"facts_through_turn,omitempty"`
	// EpisodesFromID opens the first episode whose summary may be behind.
	EpisodesFromID memory.ID `json:"episodes_from_id,omitempty"`
	// Timestamp is that of a message, so that a prune takes the record with it.
	Timestamp time.Time `json:"timestamp"`
}

func progressRef(session memory.ID) store.Ref {
	return store.Ref{Kind: memory.KindProgress, ID: session}
}

func progressRecord(p chatProgress, user memory.ID) store.Record {
	return store.Record{Ref: progressRef(p.SessionID), Session: p.SessionID, User: user, Time: p.Timestamp, Body: encode(p)}
}

// advance stores progress up to a message.
func (r *reading) advance(ctx context.Context, last source, change func(*chatProgress)) error {
	next := r.progress.body
	next.SessionID, next.Timestamp = r.session.ID, last.body.Timestamp
	change(&next)
	record := progressRecord(next, r.session.UserID)
	err := r.keep(ctx, derived{
		last: last, base: r.progress.check,
		put: func() error { return r.putRecords(ctx, record) },
		// If only the message went, the record stays: without it, facts that were deleted would be extracted again.
		undo: func() error { return r.dropProgressIfGone(ctx, r.session) },
	})
	r.progress.body, r.progress.entry.Body = next, record.Body
	return err
}

func (s *Scope) dropProgressIfGone(ctx context.Context, session tallied) error {
	err := s.checkExists(ctx, session.ID, session.UserID)
	if errors.Is(err, store.ErrNotFound) {
		return s.deleteInOrder(ctx, store.Only(progressRef(session.ID)))
	}
	return err
}

// readForFacts returns the last message that was. If a removal on another replica took it, the one with its number stands in.
func (r *reading) readForFacts(ctx context.Context) (last source, err error) {
	p := r.progress.body
	if p.FactsThroughID == "" {
		return last, nil
	}
	if last, err = fetch[messageBody](ctx, r.Scope, messageRef(r.session.ID, p.FactsThroughID)); err != nil || last.exists() {
		return last, err
	}
	turn := min(p.FactsThroughTurn, r.session.MessageCount)
	err = walk(ctx, r.Scope, turnsOf(r.session.Session, turn, turn, 1), func(body messageBody, entry store.Entry) error {
		last = sourceOf(body, entry)
		return nil
	})
	return last, err
}

// rewind takes a locked session's progress back to before a message that is about to be removed.
func (s *Scope) rewind(ctx context.Context, session tallied, first store.Entry) error {
	stored, err := fetch[chatProgress](ctx, s, progressRef(session.ID))
	if err != nil || !stored.exists() {
		return err
	}
	p := stored.body
	// The messages that go may be those that ended an episode.
	p.EpisodesFromID, p.Timestamp = "", session.CreatedAt
	through, err := fetch[messageBody](ctx, s, messageRef(session.ID, p.FactsThroughID))
	if err != nil {
		return err
	}
	if through.exists() && compareCursors(cursorOf(through.entry), cursorOf(first)) >= 0 {
		before, err := list[messageBody](ctx, s, store.Query{Filter: history(session.Session), Order: store.LastToFirst, After: new(cursorOf(first)), Limit: 1})
		if err != nil {
			return err
		}
		if p.FactsThroughID, p.FactsThroughTurn = "", 0; len(before.Items) > 0 {
			p.FactsThroughID, p.FactsThroughTurn, p.Timestamp = before.Items[0].ID, before.Items[0].Turn, before.Items[0].Timestamp
		}
	}
	if err := s.putRecords(ctx, progressRecord(p, session.UserID)); err != nil {
		return err
	}
	return s.dropProgressIfGone(ctx, session)
}
