package service

import (
	"context"
	"io"
	"time"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/compression"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/archive"
)

// groupBytes bounds the messages of short sessions that an export reads together.
const groupBytes = 4 << 20

// The lines of an export whose shape is their own. A line's type is its record's kind. docs/export.md is the reference.
type (
	exportHeader struct {
		Scope      string    `json:"scope"`
		UserID     memory.ID `json:"user_id,omitempty"`
		SessionID  memory.ID `json:"session_id,omitempty"`
		ExportedAt time.Time `json:"exported_at"`
	}
	sessionLine struct {
		ID        memory.ID       `json:"id"`
		UserID    memory.ID       `json:"user_id"`
		AgentID   memory.ID       `json:"agent_id"`
		Metadata  memory.Metadata `json:"metadata"`
		CreatedAt *time.Time      `json:"created_at"`
	}
	auditLine struct {
		audit.Operation
		QueryText string `json:"query_text,omitempty"`
	}
)

// Export writes all that cannot be derived again. It fails before its first byte if the selection is wrong.
func (s *Scope) Export(ctx context.Context, selection Selection, w io.Writer) error {
	selection, err := s.permitSelection(selection)
	if err != nil {
		return err
	}
	sessions := selection.of(memory.KindSession)
	if selection.Session != "" {
		// An empty file would pass for a backup of it.
		if count, err := s.store.Count(ctx, sessions); err != nil {
			return err
		} else if count == 0 {
			return fault.New(fault.NotFound, "session %q does not exist", selection.Session)
		}
	}
	_ = s.flushReads(ctx) // a backup must not wait for a store that takes no writes
	e := export{Scope: s, began: s.now().Add(time.Microsecond)}
	e.out = archive.NewWriter(w, exportHeader{s.settings.Name, selection.User, selection.Session, s.now()})
	defer func(op audit.Operation) { s.noteRead(ctx, read{Operation: op}) }(s.operation(selection.Session, selection.User, audit.ScopeExported.With(audit.Data{})))

	// In the order of ties, which no write changes.
	err = s.eachPage(ctx, store.Query{Filter: sessions, Order: store.FirstToLast, Limit: sessionSlice}, func(entries []store.Entry) error {
		return e.sessions(ctx, entries)
	})
	if err == nil {
		err = e.records(ctx, selection.of(memory.KindMemory))
	}
	if err == nil {
		err = e.workflows(ctx, selection)
	}
	if err == nil {
		err = e.events(ctx, selection.of(memory.KindAudit))
	}
	if err != nil {
		return err
	}
	return e.out.Close()
}

type export struct {
	*Scope
	out   *archive.Writer
	began time.Time
}

// sessions writes each with all that is its own. It asks the store once for many short ones.
func (e export) sessions(ctx context.Context, entries []store.Entry) error {
	sessions, err := e.sessionsIn(ctx, entries, e.checkTallies)
	for len(sessions) > 0 && err == nil {
		n, bytes := 1, sessions[0].tally.Bytes
		for ; n < len(sessions) && bytes+sessions[n].tally.Bytes <= groupBytes; n++ {
			bytes += sessions[n].tally.Bytes
		}
		err, sessions = e.group(ctx, sessions[:n]), sessions[n:]
	}
	return err
}

func (e export) group(ctx context.Context, sessions []tallied) error {
	histories := map[memory.ID][]memory.Message{}
	if len(sessions) > 1 {
		all := store.Query{Filter: store.Of(memory.KindMessage).In(idsOf(sessions)...), Order: store.FirstToLast}
		err := e.eachPage(ctx, all, forEach(decoding(func(message memory.Message, _ store.Entry) error {
			histories[message.SessionID] = append(histories[message.SessionID], message)
			return nil
		})))
		if err != nil {
			return err
		}
	}
	attached, err := e.store.Count(ctx, attachedTo(idsOf(sessions)...))
	for _, session := range sessions {
		if err == nil {
			err = e.out.Write(string(memory.KindSession), sessionLine{session.ID, session.UserID, session.AgentID, session.Metadata, &session.CreatedAt})
		}
		if err == nil && len(sessions) == 1 {
			err = e.records(ctx, history(session.Session))
		}
		for _, message := range histories[session.ID] {
			if err == nil && message.UserID == session.UserID {
				err = e.out.Write(string(memory.KindMessage), message)
			}
		}
		if err == nil && attached > 0 {
			err = e.attached(ctx, session.ID)
		}
	}
	return err
}

// attachedTo selects what sessions have beside their messages, as far as it cannot be made again.
func attachedTo(sessions ...memory.ID) store.Filter {
	attached := store.Of(memory.KindSnapshot, memory.KindSnapshotMessage, memory.KindCompression, memory.KindSummary, memory.KindProgress).In(sessions...)
	attached.Where = store.Not(store.Labelled{Labels: []string{extractiveLabel}})
	return attached
}

// records writes messages or memories.
func (e export) records(ctx context.Context, matching store.Filter) error {
	return e.eachPage(ctx, store.Query{Filter: matching, Order: store.FirstToLast}, forEach(func(entry store.Entry) error {
		if entry.Kind == memory.KindMessage {
			return writeAs[memory.Message](e.out, entry)
		}
		return writeAs[memory.Memory](e.out, entry)
	}))
}

// attached leaves out the snapshots that were saved since the export began, which may hold messages that came too late for it.
// So it writes the copies as they would be without those. Their positions put every snapshot before every copy.
func (e export) attached(ctx context.Context, session memory.ID) error {
	var last memory.Snapshot
	var copied memory.SnapshotMessage
	writers := map[memory.Kind]func(store.Entry) error{
		memory.KindSummary:  func(entry store.Entry) error { return writeAs[memory.Summary](e.out, entry) },
		memory.KindProgress: func(entry store.Entry) error { return writeAs[chatProgress](e.out, entry) },
		memory.KindCompression: decoding(func(state compression.State, entry store.Entry) error {
			state.Folded = compression.Size{} // as stored, which differs from scope to scope
			return e.out.Write(string(entry.Kind), state)
		}),
		memory.KindSnapshot: decoding(func(snapshot memory.Snapshot, entry store.Entry) error {
			if !entry.Time.Before(e.began) {
				return nil
			}
			last = snapshot
			return e.out.Write(string(entry.Kind), snapshot)
		}),
		memory.KindSnapshotMessage: decoding(func(kept memory.SnapshotMessage, entry store.Entry) error {
			if kept.Until > last.Number && (kept.Ordinal > last.MessageCount || (kept.Ordinal == copied.Ordinal && copied.Until == last.Number)) {
				return nil
			}
			kept.Until = min(kept.Until, last.Number)
			copied = kept
			return e.out.Write(string(entry.Kind), kept)
		}),
	}
	query := store.Query{Filter: attachedTo(session), Order: store.FirstToLast}
	return e.eachPage(ctx, query, forEach(func(entry store.Entry) error { return writers[entry.Kind](entry) }))
}

// writeAs leaves out the fields of a stored body that only this scope has a use for.
func writeAs[T any](out *archive.Writer, entry store.Entry) error {
	body, err := decode[T](entry)
	if err != nil {
		return err
	}
	return out.Write(string(entry.Kind), body)
}

func (e export) events(ctx context.Context, matching store.Filter) error {
	return e.eachPage(ctx, store.Query{Filter: matching.OlderThan(e.began), Order: store.NewestFirst}, func(entries []store.Entry) error {
		operations, err := decodeAll[audit.Operation](entries)
		if err != nil {
			return err
		}
		texts, err := e.queryTexts(ctx, operations)
		for _, op := range operations {
			if op.Imported = false; err == nil {
				err = e.out.Write(string(memory.KindAudit), auditLine{op, texts[op.ID]})
			}
		}
		return err
	})
}
