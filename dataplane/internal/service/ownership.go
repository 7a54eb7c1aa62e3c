package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// checkNamed enforces isolation: a read must name its user, and a record with none could never be read.
func (s *Scope) checkNamed(user memory.ID) error {
	if s.settings.PerUser && user == "" {
		return fault.New(fault.Invalid, "scope %q has isolation PerUser: name the user in user_id", s.settings.Name)
	}
	return nil
}

// joinSessions holds each memory to the user of the session that it names. That session need not exist:
// a memory may come before it, and outlives it when it is pruned.
func (s *Scope) joinSessions(ctx context.Context, memories []*memory.Memory) error {
	bySession := map[memory.ID][]*memory.Memory{}
	var refs []store.Ref
	for _, m := range memories {
		if m.SessionID != "" && bySession[m.SessionID] == nil {
			refs = append(refs, sessionRef(m.SessionID))
		}
		bySession[m.SessionID] = append(bySession[m.SessionID], m)
	}
	err := lookUp(ctx, s, refs, func(session memory.Session, _ store.Entry) (err error) {
		if session.UserID == "" {
			return s.checkTakeover(session.ID)
		}
		for _, m := range bySession[session.ID] {
			if *m, err = session.Adopt(*m); err != nil {
				return err
			}
		}
		return nil
	})
	for _, m := range memories {
		err = cmp.Or(err, s.checkNamed(m.UserID))
	}
	return err
}

// adoptMemories is the same rule from the other side, for a session that is about to get its user.
// Without it, a user who reused an id would take another's memories along in a delete.
func (s *Scope) adoptMemories(ctx context.Context, session memory.Session) error {
	if unowned, err := s.checkAdoption(ctx, session); err != nil || !unowned {
		return err
	}
	// A second pass, so that a refusal has changed nothing.
	return walkWithVectors(ctx, s, store.Of(memory.KindMemory).In(session.ID), func(m memory.Memory, entry store.Entry) error {
		if m.UserID != "" {
			return nil
		}
		m.UserID = session.UserID
		_, err := s.replaceMemory(ctx, m, entry)
		return err
	})
}

// checkAdoption does all that can refuse adoptMemories, and reports whether there are any to adopt.
func (s *Scope) checkAdoption(ctx context.Context, session memory.Session) (unowned bool, _ error) {
	if session.UserID == "" {
		return false, nil
	}
	err := walk(ctx, s, store.Of(memory.KindMemory).In(session.ID), func(m memory.Memory, _ store.Entry) error {
		unowned = unowned || m.UserID == ""
		_, err := session.Adopt(m)
		return err
	})
	if err != nil || !unowned {
		return false, err
	}
	return true, s.checkTakeover(session.ID)
}

// usersOf returns the user of each of some sessions that exists.
func (s *Scope) usersOf(ctx context.Context, sessions []memory.ID) (map[memory.ID]memory.ID, error) {
	users := map[memory.ID]memory.ID{}
	return users, lookUp(ctx, s, sessionRefs(sessions), func(session sessionBody, _ store.Entry) error {
		users[session.ID] = session.UserID
		return nil
	})
}

// ExistingSessions returns the user of each of some sessions that exists and that the caller can reach.
func (s *Scope) ExistingSessions(ctx context.Context, sessions []memory.ID) (map[memory.ID]memory.ID, error) {
	if err := s.require(Reader); err != nil {
		return nil, err
	}
	named := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(sessions))), func(id memory.ID) bool { return id == "" })
	users, err := s.usersOf(ctx, named)
	maps.DeleteFunc(users, func(_, user memory.ID) bool { return !s.reaches(user) })
	return users, err
}
