package service

import (
	"context"
	"maps"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// operation returns the audit events of what the scope's actor does now.
func (s *Scope) operation(session, user memory.ID, events ...audit.Detail) audit.Operation {
	origin := audit.Origin{Timestamp: s.now(), SessionID: session, UserID: user, Actor: s.caller.Actor}
	return audit.Operation{ID: audit.NewID(), Origin: origin, Events: events}
}

func auditRef(id memory.ID) store.Ref { return store.Ref{Kind: memory.KindAudit, ID: id} }

func auditRecord(op audit.Operation) store.Record {
	record := store.Record{Ref: auditRef(op.ID), Session: op.SessionID, User: op.UserID, Time: op.Timestamp, Body: encode(op)}
	for _, event := range op.Events {
		if label := eventLabel(event.Type); !slices.Contains(record.Labels, label) {
			record.Labels = append(record.Labels, label)
		}
	}
	return record
}

// audit stores an operation by itself. A delete does so before it starts, so that none goes unrecorded.
func (s *Scope) audit(ctx context.Context, op audit.Operation) error {
	return s.putRecords(ctx, auditRecord(op))
}

// witness adds audit records to the write that they describe, which makes them as durable as it is.
// An import adds none, since it brings the events of the first writing along.
func (s *Scope) witness(write *store.Write, records ...store.Record) {
	if !s.importing {
		write.Records = append(write.Records, records...)
	}
}

// witnessOnce is witness for a retry, whose first try may or may not have stored them.
func (s *Scope) witnessOnce(ctx context.Context, write *store.Write, records ...store.Record) error {
	if s.importing {
		return nil
	}
	missing, err := s.missing(ctx, records)
	s.witness(write, missing...)
	return err
}

// hashKeys returns the keys of some users' hashes, and makes those that are missing. The zero ID has one too.
func (s *Scope) hashKeys(ctx context.Context, users []memory.ID) (map[memory.ID]audit.Key, error) {
	keys, lacking := map[memory.ID]audit.Key{}, map[store.Ref]bool{}
	for _, user := range users {
		lacking[hashKeyRef(user)] = true
	}
	read := func() error {
		return lookUp(ctx, s, slices.Collect(maps.Keys(lacking)), func(key audit.Key, _ store.Entry) error {
			keys[key.UserID] = key
			delete(lacking, hashKeyRef(key.UserID))
			return nil
		})
	}
	if err := read(); err != nil || len(lacking) == 0 {
		return keys, err
	}
	unlock, err := s.lock(ctx, store.Ref{Kind: memory.KindHashKey, ID: "all"})
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := read(); err != nil {
		return nil, err
	}
	var write store.Write
	for ref := range lacking {
		keys[ref.ID] = audit.NewKey(ref.ID)
		write.Records = append(write.Records, store.Record{Ref: ref, User: ref.ID, Time: s.now(), Body: encode(keys[ref.ID])})
	}
	return keys, s.store.Put(ctx, write)
}

func hashKeyRef(user memory.ID) store.Ref { return store.Ref{Kind: memory.KindHashKey, ID: user} }

// auditOnce is audit for an operation whose id is derived, and which an earlier try may have stored.
func (s *Scope) auditOnce(ctx context.Context, op audit.Operation) error {
	var write store.Write
	if err := s.witnessOnce(ctx, &write, auditRecord(op)); err != nil || len(write.Records) == 0 {
		return err
	}
	return s.store.Put(ctx, write)
}

// eventID is what a record keeps of the operation that stores it. An import records none, so a retry must find none missing.
func (s *Scope) eventID(operation memory.ID) memory.ID {
	if s.importing {
		return ""
	}
	return operation
}
