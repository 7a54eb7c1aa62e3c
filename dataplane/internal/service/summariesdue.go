package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

const (
	// quietPeriod is how long a session must rest before its summary is stored. Until then, reads make their own.
	quietPeriod  = 2 * time.Second
	summarySlice = 100
)

// due is the body of the mark that a write leaves on its session. Being in the store, it outlives the replica.
type due struct {
	SessionID memory.ID `json:"session_id"`
	Imported  bool      `json:"imported,omitempty"`
}

// dueRecord paces real work, so it goes by the real clock.
func (s *Scope) dueRecord(session tallied) store.Record {
	return store.Record{
		Ref: store.Ref{Kind: memory.KindDue, ID: session.ID}, Session: session.ID, User: session.UserID,
		Time: time.Now(), Body: encode(due{session.ID, s.importing}),
	}
}

func rested() store.Filter { return store.Of(memory.KindDue).OlderThan(time.Now().Add(-quietPeriod)) }

// Summarise has the summaries of the sessions that were written to stored, in the scopes in use, until ctx ends.
func (s *Service) Summarise(ctx context.Context, log logr.Logger) {
	s.summaries.work(ctx, log, "summarising sessions", func(ctx context.Context, scope *Scope) (bool, error) {
		waiting, err := scope.store.Count(ctx, store.Of(memory.KindDue))
		// Another replica may have stored summaries, and so left sessions for a chat model that it does not look after.
		if s.unread.DueIn(scope, 0); err != nil || waiting == 0 {
			return false, err
		}
		if ready, err := scope.store.Count(ctx, rested()); err != nil || ready == 0 {
			s.summaries.DueIn(scope, quietPeriod)
			return false, err
		}
		r, err := scope.ensureRun(ctx, scope.As(ownActor).newRun(memory.TypeSummarise, memory.TypeSummarise, runState{}))
		if err != nil {
			return true, err
		}
		return s.summaries.push(ctx, r)
	})
}

// summarise stores a slice of the summaries of the sessions that have rested.
func (r *run) summarise(ctx context.Context) (more bool, err error) {
	marks := rested()
	waiting, err := r.store.Count(ctx, marks)
	if err == nil {
		_, err = r.summariseDue(ctx, marks)
	}
	if err != nil {
		return false, err
	}
	before := cmp.Or(r.workflow.Progress, &memory.Fraction{}).Done
	r.workflow.Progress = &memory.Fraction{Done: before + min(waiting, summarySlice), Total: before + waiting}
	return waiting > summarySlice, nil
}

func (s *Scope) summariseDue(ctx context.Context, marks store.Filter) (found bool, err error) {
	page, err := s.store.List(ctx, store.Query{Filter: marks, Limit: summarySlice})
	if err != nil || len(page.Entries) == 0 {
		return false, err
	}
	bodies, err := decodeAll[due](page.Entries)
	if err != nil {
		return true, err
	}
	ids, rests := make([]memory.ID, len(bodies)), map[memory.ID]time.Duration{}
	for i, body := range bodies {
		if ids[i] = body.SessionID; body.Imported {
			rests[body.SessionID] = importRest
		}
	}
	held, err := s.pinned(ctx)
	if err != nil {
		return true, err
	}
	sessions, records, err := s.extractRecords(ctx, held, ids)
	if err != nil {
		return true, err
	}
	for _, session := range sessions {
		if summary, found := records[session.ID]; found && s.settings.Chat != nil {
			records[session.ID] = append(summary, unread{SessionID: session.ID, UserID: session.UserID}.dueIn(rests[session.ID]))
		}
	}
	changed, err := s.storeDerived(ctx, sessions, records)
	s.service.unread.DueIn(s, 0)
	if ids = slices.DeleteFunc(ids, func(id memory.ID) bool { return slices.Contains(changed, id) }); err != nil || len(ids) == 0 {
		return true, err
	}
	if outdated, err := s.hasLeft(ctx, held.inUse().Space); err != nil || outdated {
		return true, err // The marks stay.
	}
	// A write since has left a later mark, which stays.
	latest := slices.MaxFunc(page.Entries, func(a, b store.Entry) int { return a.Time.Compare(b.Time) }).Time
	return true, s.deleteInOrder(ctx, store.Of(memory.KindDue).In(ids...).OlderThan(latest.Add(time.Microsecond)))
}

// extractRecords reads some sessions, and returns the extractive summaries of those that have messages.
func (s *Scope) extractRecords(ctx context.Context, held pin, ids []memory.ID) ([]tallied, map[memory.ID][]store.Record, error) {
	sessions, err := s.sessionsByID(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	extracts, err := s.extracts(ctx, held, sessions)
	records := map[memory.ID][]store.Record{}
	for id, e := range extracts {
		if e.session.MessageCount > 0 {
			records[id] = []store.Record{summaryRecord(e.summary(), e.meaning())}
		}
	}
	return sessions, records, err
}

// storeDerived stores what was made from some sessions, and returns those that have changed since they were read.
// It looks before under the lock, for this replica's deletes, and after, for those of others.
func (s *Scope) storeDerived(ctx context.Context, read []tallied, records map[memory.ID][]store.Record) ([]memory.ID, error) {
	unlock, err := s.lock(ctx, sessionRefs(idsOf(read))...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	same, before, err := s.unchanged(ctx, read)
	var write store.Write
	for _, session := range same {
		write.Records = append(write.Records, records[session.ID]...)
	}
	if err != nil || len(write.Records) == 0 {
		return idsOf(before), err
	}
	if err := s.store.Put(ctx, write); err != nil {
		return nil, err
	}
	_, after, err := s.unchanged(ctx, same)
	if err == nil && len(after) > 0 {
		var stale []store.Ref
		for _, session := range after {
			stale = append(stale, extractRef(session.ID))
		}
		err = s.deleteInOrder(ctx, store.Only(stale...), store.Of(memory.KindUnread).In(idsOf(after)...))
	}
	return idsOf(append(before, after...)), err
}
