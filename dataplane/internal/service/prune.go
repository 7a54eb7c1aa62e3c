package service

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/filter"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// sessionSlice is how many sessions are locked and deleted together.
const sessionSlice = 250

// Prune removes what the retention no longer keeps. With an error, it returns what it had removed by then.
// Memories outlive a pruned session: they were stored on purpose, and have an age of their own.
func (s *Scope) Prune(ctx context.Context, retention memory.Retention) (memory.Pruned, error) {
	if err := s.permitWhole(); err != nil {
		return memory.Pruned{}, err
	}
	state := &pruning{Retention: retention, At: s.now(), Moved: s.now()}
	p, err := s.preparePrune(state)
	if err == nil && retention.DryRun {
		for _, stage := range pruneStages() {
			if err := stage.run(ctx, p); err != nil {
				return p.pruned, err
			}
		}
		return p.pruned, nil
	}
	if err := cmp.Or(err, s.checkHold()); err != nil {
		return memory.Pruned{}, err
	}
	r, err := s.completeAnew(ctx, memory.TypePrune, runState{Pruning: state})
	pruned := r.state.Pruning.Pruned
	if err == nil && len(pruned.Sessions) > 0 {
		// Their ids were stored only for this reply.
		r.state.Pruning.Pruned.Sessions = nil
		err = r.write(ctx)
	}
	return pruned, err
}

// pruneRun is a dry run, or one slice of a prune.
type pruneRun struct {
	*Scope
	memory.Retention
	cutoffs            memory.Cutoffs
	sessions, memories filter.Expr
	pruned             memory.Pruned
	// report, if set, is told the counts so far during a long stage.
	report func(context.Context, memory.Pruned) error
}

func (s *Scope) preparePrune(state *pruning) (p *pruneRun, err error) {
	retention := state.Retention
	p = &pruneRun{Scope: s, Retention: retention, pruned: state.Pruned}
	if p.cutoffs, err = retention.Cutoffs(state.At); err != nil {
		return nil, err
	}
	if retention.Sessions != nil {
		if p.sessions, err = filter.ParseRule(string(retention.Sessions.Filter)); err != nil {
			return nil, fault.At(err, "sessions.filter")
		}
	}
	if retention.Memories != nil {
		if p.memories, err = filter.ParseRule(string(retention.Memories.Filter)); err != nil {
			return nil, fault.At(err, "memories.filter")
		}
	}
	return p, nil
}

func (p *pruneRun) pruneAudit(ctx context.Context) error {
	if p.Audit == nil {
		return nil
	}
	var found memory.Pruned
	old := store.Query{Filter: store.Of(memory.KindAudit).OlderThan(p.cutoffs.Audit), Order: store.NewestFirst}
	err := p.eachPage(ctx, old, forEach(decoding(func(op struct{ Events []struct{} }, entry store.Entry) error {
		found = found.Plus(memory.Pruned{AuditEventsDeleted: int64(len(op.Events)), BytesFreed: int64(len(entry.Body))})
		return nil
	})))
	if err == nil && !p.DryRun && found.AuditEventsDeleted > 0 {
		err = p.audit(ctx, p.operation("", "", audit.AuditPruned.With(audit.Data{"events_deleted": found.AuditEventsDeleted})))
		if err == nil {
			err = p.deleteInOrder(ctx, store.Of(memory.KindQueryText).OlderThan(p.cutoffs.Audit), old.Filter)
		}
	}
	if err == nil {
		p.pruned = p.pruned.Plus(found)
	}
	return err
}

func (p *pruneRun) pruneMemories(ctx context.Context) error {
	if p.Memories == nil {
		return nil
	}
	old := store.Filter{Kinds: []memory.Kind{memory.KindMemory}, Before: p.cutoffs.Memories, Where: p.memories.Condition()}
	tally, err := p.store.Tally(ctx, old)
	if err != nil || p.DryRun {
		p.pruned = p.pruned.Plus(memory.Pruned{MemoriesDeleted: tally.Count, BytesFreed: tally.Bytes})
		return err
	}
	if tally.Count > 0 {
		if err := p.audit(ctx, p.operation("", "", audit.MemoryDeleted.With(audit.Data{"items_deleted": tally.Count}))); err != nil {
			return err
		}
	}
	deleted, err := p.store.Delete(ctx, old)
	// In proportion, for when another prune took some or this one was interrupted.
	freed := float64(tally.Bytes) * (float64(deleted) / float64(max(1, tally.Count)))
	if p.pruned = p.pruned.Plus(memory.Pruned{MemoriesDeleted: deleted, BytesFreed: int64(freed)}); err != nil {
		return err
	}
	old.Kinds = []memory.Kind{memory.KindMemoryChunk}
	return p.deleteInOrder(ctx, old)
}

// pruneSessions records the whole run as one event, which it stores ahead of each slice and puts right at the end.
func (p *pruneRun) pruneSessions(ctx context.Context) error {
	if p.Sessions == nil {
		return nil
	}
	if !p.DryRun {
		if err := p.finishInterrupted(ctx); err != nil {
			return err
		}
	}
	var gone memory.Pruned
	op, recorded := p.operation("", ""), false
	record := func(pruned memory.Pruned) store.Record {
		op.Events = []audit.Detail{audit.SessionPruned.With(audit.Data{"sessions_deleted": pruned.SessionsDeleted, "total_size_freed": pruned.BytesFreed})}
		return auditRecord(op)
	}
	err := p.eachExpired(ctx, func(expired []tallied) (err error) {
		if !p.DryRun {
			expired, err = p.deleteUnchanged(ctx, expired, func(doomed []tallied) store.Record {
				recorded = true
				return record(gone.Plus(p.measure(doomed)))
			})
		}
		if gone = gone.Plus(p.measure(expired)); err == nil && p.report != nil {
			err = p.report(ctx, p.pruned.Plus(gone))
		}
		return err
	})
	if p.pruned = p.pruned.Plus(gone); err != nil || !recorded {
		return err
	}
	return p.putRecords(ctx, record(gone))
}

// eachExpired visits the sessions that the rule does not keep, a slice at a time.
func (p *pruneRun) eachExpired(ctx context.Context, visit func([]tallied) error) error {
	query := store.Query{Filter: store.Of(memory.KindSession), Order: store.NewestFirst, Limit: sessionSlice}
	query.Filter.Where = p.sessions.Condition()
	if p.Sessions.MaxPerUser == nil {
		query.Filter.Before = p.cutoffs.Sessions
	}
	kept := map[memory.ID]int{}
	return p.eachPage(ctx, query, func(entries []store.Entry) error {
		sessions, err := p.sessionsIn(ctx, entries, nil)
		if err != nil {
			return err
		}
		var expired []tallied
		for _, session := range sessions {
			capped := p.Sessions.MaxPerUser != nil && session.UserID != ""
			if p.isOld(session) || (capped && kept[session.UserID] == *p.Sessions.MaxPerUser) {
				expired = append(expired, session)
			} else if capped {
				kept[session.UserID]++
			}
		}
		if expired, err = p.trulyIdle(ctx, expired); err != nil || len(expired) == 0 {
			return err
		}
		return visit(expired)
	})
}

func (p *pruneRun) isOld(session tallied) bool { return session.UpdatedAt.Before(p.cutoffs.Sessions) }

// trulyIdle checks the tallies, and leaves out the sessions that only looked idle. Those get their true place in the list.
func (p *pruneRun) trulyIdle(ctx context.Context, sessions []tallied) (idle []tallied, err error) {
	if err := p.checkTallies(ctx, sessions); err != nil {
		return nil, err
	}
	for _, session := range sessions {
		if p.isOld(session) || !session.UpdatedAt.After(session.listed) {
			idle = append(idle, session)
		} else if !p.DryRun {
			err = errors.Join(err, p.save(ctx, session))
		}
	}
	return idle, err
}

func (p *pruneRun) measure(sessions []tallied) (pruned memory.Pruned) {
	for _, session := range sessions {
		named := memory.PrunedSession{
			ID: session.ID, UserID: session.UserID, UpdatedAt: session.UpdatedAt, MessageCount: session.MessageCount, Rule: "max_per_user",
		}
		if p.isOld(session) {
			named.Rule = "max_age"
		}
		one := memory.Pruned{SessionsDeleted: 1, MessagesDeleted: session.MessageCount, BytesFreed: session.tally.Bytes + int64(len(encode(session.body())))}
		if !p.settings.PerUser { // where no reply may span users
			one.Sessions = []memory.PrunedSession{named}
		}
		pruned = pruned.Plus(one)
	}
	return pruned
}

// newestOf returns a moment just after the last activity of some sessions.
func newestOf(sessions []tallied) (newest time.Time) {
	for _, session := range sessions {
		if session.UpdatedAt.After(newest) {
			newest = session.UpdatedAt
		}
	}
	return newest.Add(time.Microsecond)
}
