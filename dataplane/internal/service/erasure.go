package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// EraseUser removes all that is a user's, and has the store let go of the bytes. Audit events stay: they hold no text,
// and the key of their hashes goes. A user with no records is no error.
func (s *Scope) EraseUser(ctx context.Context, user memory.ID) (memory.Erased, error) {
	if user == "" {
		panic("service: erasing the zero user would erase them all")
	}
	_, err := s.permit(Admin, user)
	if err := cmp.Or(err, s.checkHold()); err != nil {
		return memory.Erased{}, err
	}
	_ = s.flushReads(ctx) // a query's text that is stored later is dropped then
	r, err := s.completeAnew(ctx, memory.TypeErase, runState{Erasure: &erasure{User: user, Moved: s.now()}})
	if err != nil {
		return memory.Erased{}, fmt.Errorf("erasing a user: %w", err)
	}
	return r.state.Erasure.Erased, nil
}

// erasure is the state of one. Its run is bound to no user: a session takes along what was derived before it had one.
type erasure struct {
	User   memory.ID     `json:"user,omitempty"`
	Erased memory.Erased `json:"erased"`
	// Moved is when it began, or finished counting.
	Moved time.Time `json:"moved,omitzero"`
}

func (r *run) countErased(ctx context.Context) (more bool, err error) {
	state := r.state.Erasure
	if err := r.checkNothingNew(ctx); err != nil {
		return false, err
	}
	if state.Erased, err = r.countOwned(ctx, state.User); err != nil {
		return false, err
	}
	r.workflow.Result, state.Moved = memory.Metadata(encode(state.Erased)), r.now()
	return false, r.audit(ctx, r.operation("", state.User, audit.UserErased.With(audit.Data{
		"sessions_deleted": state.Erased.SessionsDeleted, "messages_deleted": state.Erased.MessagesDeleted, "memories_deleted": state.Erased.MemoriesDeleted,
	})))
}

func (r *run) deleteErased(ctx context.Context) (bool, error) {
	if err := r.checkNothingNew(ctx); err != nil {
		return false, err
	}
	return false, r.eraseRecords(ctx, r.state.Erasure.User)
}

// checkNothingNew fails an erasure that resumes after a pause in which its user has been written to.
// Its caller was given an error, and those writes were acknowledged since.
func (r *run) checkNothingNew(ctx context.Context) error {
	state := r.state.Erasure
	if r.now().Sub(state.Moved) < lease {
		return nil
	}
	writes := ownedBy(state.User, memory.KindAudit)
	writes.Since, writes.Where = state.Moved, store.Labelled{Labels: []string{
		eventLabel(audit.SessionCreated), eventLabel(audit.MessageAdded), eventLabel(audit.MemoryStored), eventLabel(audit.WorkflowCreated),
	}}
	return walk(ctx, r.Scope, writes, func(op audit.Operation, _ store.Entry) error {
		if op.Actor == ownActor && op.Events[0].Type == audit.MemoryStored {
			return nil // a fact, from what is to go
		}
		return fault.New(fault.Conflict, "the erasure was cut off, and the user has been written to since: run it again to take that too")
	})
}

// purgeErased runs even if nothing was found: what was deleted earlier may still be in the files.
// It then completes the user's earlier erasures, which could otherwise resume and take what the user has written since.
func (r *run) purgeErased(ctx context.Context) (bool, error) {
	if err := r.store.Purge(ctx); err != nil {
		return false, err
	}
	others, err := r.runsUnderWay(ctx, store.Labelled{Labels: []string{typeLabel(memory.TypeErase)}})
	for _, other := range others {
		if other.state.Erasure.User == r.state.Erasure.User && other.workflow.ID < r.workflow.ID {
			_, failure := r.editRun(ctx, other.workflow.ID, other.state.ID, func(stored *run) { stored.end(memory.Completed, "") })
			err = errors.Join(err, ignoreOver(failure))
		}
	}
	return false, err
}

func ownedBy(user memory.ID, kinds ...memory.Kind) store.Filter {
	return store.Filter{Kinds: kinds, User: user}
}

func (s *Scope) countOwned(ctx context.Context, user memory.ID) (erased memory.Erased, err error) {
	for kind, count := range map[memory.Kind]*int64{
		memory.KindSession: &erased.SessionsDeleted, memory.KindMessage: &erased.MessagesDeleted, memory.KindMemory: &erased.MemoriesDeleted,
		memory.KindSummary: &erased.SummariesDeleted, memory.KindSnapshot: &erased.SnapshotsDeleted, memory.KindQueryText: &erased.QueryTextsDeleted,
	} {
		if *count, err = s.store.Count(ctx, ownedBy(user, kind)); err != nil {
			return erased, err
		}
	}
	erased.WorkflowsDeleted, err = s.countErasedWorkflows(ctx, user)
	return erased, err
}

func (s *Scope) eraseRecords(ctx context.Context, user memory.ID) error {
	// Before the sessions, by which some of them are found.
	if err := s.eraseWorkflows(ctx, user); err != nil {
		return err
	}
	// These two can be patched, and a patch under way would bring them back.
	if err := s.eraseLocked(ctx, ownedBy(user, memory.KindSession), func(ids []memory.ID) error { return s.deleteSessions(ctx, ids...) }); err != nil {
		return err
	}
	err := s.eraseLocked(ctx, ownedBy(user, memory.KindMemory), func(ids []memory.ID) error {
		return s.deleteInOrder(ctx, store.Only(refsOf(memory.KindMemory, ids)...))
	})
	if err != nil {
		return err
	}
	// Twice, since a chunk may be written until its record is gone.
	rest := ownedBy(user, append(contentKinds(), memory.KindSession, memory.KindHashKey)...)
	rest.Where = store.Not(ownUnderWay())
	return s.deleteInOrder(ctx, rest, rest)
}

// eraseLocked locks a slice of records at a time, and erases those that still match then, until none does.
func (s *Scope) eraseLocked(ctx context.Context, matching store.Filter, erase func([]memory.ID) error) error {
	for {
		ids, err := s.someIDs(ctx, matching)
		if err != nil || len(ids) == 0 {
			return err
		}
		still := matching
		still.Refs = refsOf(matching.Kinds[0], ids)
		unlock, err := s.lock(ctx, still.Refs...)
		if err != nil {
			return err
		}
		if ids, err = s.someIDs(ctx, still); err == nil && len(ids) > 0 {
			err = erase(ids)
		}
		if unlock(); err != nil {
			return err
		}
	}
}

func (s *Scope) someIDs(ctx context.Context, matching store.Filter) (ids []memory.ID, _ error) {
	page, err := list[struct{ ID memory.ID }](ctx, s, store.Query{Filter: matching, Limit: sessionSlice})
	for _, record := range page.Items {
		ids = append(ids, record.ID)
	}
	return ids, err
}
