package service

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/memscope/memscope/dataplane/internal/chat"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

const (
	// readTogether is how many of a scope's sessions the chat model reads at once, each of another user.
	readTogether = 4
	// claimFor is how long other replicas leave a session to the one that reads it. It covers a stint and its last call.
	claimFor     = stintTime + chat.Timeout
	longestPause = 5 * time.Minute
	// importRest lets an import store what the model has written already, which follows the messages.
	importRest = 30 * time.Second
	// maxRejections is how often the model is given messages that it rejects, before they are passed over.
	maxRejections = 3
	settleTimeout = 2 * time.Second
)

// unread is the body of the mark on a session that has messages for the chat model. The record's time is when it is next due.
type unread struct {
	SessionID memory.ID `json:"session_id"`
	UserID    memory.ID `json:"user_id"`
	// Failures counts those in a row, and Rejections those of them that were the messages' own.
	Failures   int `json:"failures,omitempty"`
	Rejections int `json:"rejections,omitempty"`
}

func unreadRef(session memory.ID) store.Ref { return store.Ref{Kind: memory.KindUnread, ID: session} }

// dueIn returns the mark's record. Its position puts the longest overdue first.
func (u unread) dueIn(pause time.Duration, labels ...string) store.Record {
	due := time.Now().Add(pause)
	return store.Record{
		Ref: unreadRef(u.SessionID), Session: u.SessionID, User: u.UserID,
		Time: due, Position: memory.Position(due.UnixMicro()), Body: encode(u), Labels: labels,
	}
}

// countUnread includes the sessions that are still at rest after a write. Those come first, since they become the others.
func (s *Scope) countUnread(ctx context.Context) (int64, error) {
	if s.settings.Chat == nil {
		return 0, nil
	}
	resting, err := s.store.Count(ctx, store.Of(memory.KindDue))
	if err != nil {
		return 0, err
	}
	marked, err := s.store.Count(ctx, store.Of(memory.KindUnread))
	return resting + marked, err
}

// nextUnread returns the marks that may have a stint beside those that are having one.
// A user's sessions go one at a time, so that each is read knowing the facts of the last.
func (s *Scope) nextUnread(ctx context.Context, marks store.Filter, running []unread) (next []fetched[unread], _ error) {
	if s.settings.Chat == nil || len(running) == readTogether {
		return nil, nil
	}
	for _, mark := range running {
		other := store.Owned{By: store.ByUser, IDs: []memory.ID{mark.UserID}}
		if mark.UserID == "" {
			other = store.Owned{By: store.BySession, IDs: []memory.ID{mark.SessionID}}
		}
		marks.Where = store.And(marks.Where, store.Not(other))
	}
	page, err := s.store.List(ctx, store.Query{Filter: marks, Order: store.FirstToLast, Limit: readTogether - len(running)})
	if err != nil {
		return nil, err
	}
	due, err := decodeAll[unread](page.Entries)
	for i, mark := range due {
		if mark.UserID == "" || !slices.ContainsFunc(due[:i], func(earlier unread) bool { return earlier.UserID == mark.UserID }) {
			next = append(next, fetched[unread]{mark, unreadRef(mark.SessionID), page.Entries[i]})
		}
	}
	return next, err
}

// runStint claims a session, reads some of it, and leaves its mark as that went.
// The claim comes before the session is read, so a write that the stint misses replaces it with a new mark.
func (s *Scope) runStint(ctx context.Context, mark unread, due time.Time) error {
	claim := "c" + rand.Text()[:12]
	if entry, err := s.store.Get(ctx, unreadRef(mark.SessionID)); err != nil || !entry.Time.Equal(due) {
		return ignoreMissing(err) // another replica has it
	}
	if err := s.putWithSession(ctx, mark.dueIn(claimFor, claim)); err != nil {
		return err
	}
	err := s.readSession(ctx, mark)

	// A replica that shuts down gives its claims up.
	stopped := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	switch {
	case err == nil:
		return s.deleteInOrder(ctx, store.Filter{Kinds: []memory.Kind{memory.KindUnread}, Where: store.Has(claim)})
	case stopped || errors.Is(err, errStintOver):
		return s.putWithSession(ctx, unread{SessionID: mark.SessionID, UserID: mark.UserID}.dueIn(0))
	case errors.Is(err, chat.ErrRejected):
		mark.Rejections = (mark.Rejections + 1) % maxRejections
	}
	rest := min(longestPause, retryPause<<min(mark.Failures, 10))
	mark.Failures++
	return errors.Join(err, s.putWithSession(ctx, mark.dueIn(rest)))
}

// putWithSession stores a mark, and takes it back if its session is gone.
func (s *Scope) putWithSession(ctx context.Context, mark store.Record) error {
	unlock, err := s.lock(ctx, sessionRef(mark.Session))
	if err != nil {
		return err
	}
	defer unlock()
	if err = s.checkExists(ctx, mark.Session, mark.User); err == nil {
		if err = s.putRecords(ctx, mark); err == nil {
			err = s.checkExists(ctx, mark.Session, mark.User)
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		orphan := store.Only(mark.Ref)
		orphan.Where = store.Owned{By: store.ByUser, IDs: []memory.ID{mark.User}}
		return s.deleteInOrder(ctx, orphan)
	}
	return err
}

// checkExists returns store.ErrNotFound unless a session exists and is the user's.
func (s *Scope) checkExists(ctx context.Context, session, user memory.ID) error {
	found, err := s.findChecked(ctx, session, nil)
	if err == nil && (found == nil || found.UserID != user) {
		return store.ErrNotFound
	}
	return err
}
