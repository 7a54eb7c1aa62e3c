package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/compression"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/dataplane/internal/strict"
	"github.com/memscope/memscope/internal/archive"
)

const (
	maxActorBytes = 1024
	// maxOrdinal leaves room for untilBits in a position.
	maxOrdinal = 1 << 32
)

// importedRecord is a line that is stored as it is, unless the scope has its record already.
type importedRecord struct {
	store.Record
	// beside is stored with it, and events is what it counts for.
	beside []store.Record
	events int
	// text is embedded, if there is any.
	text string
	// read is how many messages a summary or a progress covers.
	read int64
}

// reach is how far a stored summary or progress goes.
type reach struct {
	MessageCount     int64 `json:"message_count"`
	FactsThroughTurn int64 `json:"facts_through_turn"`
}

func (p *importPass) takeRecord(line archive.Line, record importedRecord) error {
	if err := memory.CheckTimestamp(&record.Time); err != nil {
		return err
	}
	first, err := p.gather(record.Ref, line)
	if first {
		p.records = append(p.records, record)
	}
	return err
}

func (p *importPass) takeAudit(line archive.Line) error {
	var op auditLine
	if err := strict.Unmarshal(line.Data, &op); err != nil {
		return err
	}
	if op.Actor == "" || len(op.Actor) > maxActorBytes || len(op.Events) == 0 || len(op.Events) > memory.MaxBatch || len(op.QueryText) > memory.MaxQueryBytes {
		return fault.New(fault.Invalid, "an audit line needs an actor and 1 to %d events, within the limits", memory.MaxBatch)
	}
	for _, event := range op.Events {
		if err := event.Type.Check(); err != nil {
			return err
		}
	}
	op.Imported, op.Timestamp = true, op.Timestamp.UTC()
	noted := read{Operation: op.Operation}
	if p.settings.KeepQueryText {
		noted.query = op.QueryText
	}
	records := noted.records()
	return p.takeRecord(line, importedRecord{Record: records[0], beside: records[1:], events: len(op.Events)})
}

// takeAttached takes what a session has beside its messages.
func (p *importPass) takeAttached(line archive.Line) error {
	record, err := attachedRecord(line)
	if err == nil {
		err = p.checkInSession(record.Session, record.User)
	}
	if err != nil {
		return err
	}
	if len(record.Body) > 8*memory.MaxRecordBytes {
		return fault.New(fault.TooLarge, "the %s is larger than its limit", line.Type)
	}
	record.User = p.session.UserID
	return p.takeRecord(line, record)
}

func attachedRecord(line archive.Line) (importedRecord, error) {
	within := func(field string, value, least, most int64) error {
		if value < least || value > most {
			return fault.New(fault.Invalid, "%s is %d, and must be from %d to %d", field, value, least, most)
		}
		return nil
	}
	switch memory.Kind(line.Type) {
	case memory.KindSnapshot:
		var s memory.Snapshot
		err := strict.Unmarshal(line.Data, &s)
		return importedRecord{Record: snapshotRecord(s)},
			cmp.Or(err, within("number", s.Number, 1, memory.MaxSnapshots), within("message_count", s.MessageCount, 0, maxOrdinal))
	case memory.KindSnapshotMessage:
		var m memory.SnapshotMessage
		err := strict.Unmarshal(line.Data, &m)
		return importedRecord{Record: snapshotMessageRecord(m)},
			cmp.Or(err, within("ordinal", m.Ordinal, 1, maxOrdinal), within("until", m.Until, 1, memory.MaxSnapshots), m.Message.Draft().Validate())
	case memory.KindCompression:
		var state compression.State
		err := strict.Unmarshal(line.Data, &state)
		return importedRecord{Record: compressionRecord(state, "")}, cmp.Or(err, within("the number of kept_ids", int64(len(state.KeptIDs)), 0, 10*memory.MaxBatch))
	case memory.KindProgress:
		var read chatProgress
		err := strict.Unmarshal(line.Data, &read)
		return importedRecord{Record: progressRecord(read, ""), read: read.FactsThroughTurn}, cmp.Or(err, within("facts_through_turn", read.FactsThroughTurn, 0, maxOrdinal))
	}
	var summary memory.Summary
	err := strict.Unmarshal(line.Data, &summary)
	return importedRecord{Record: summaryRecord(summary, embedded{}), text: summary.Text, read: summary.MessageCount}, err
}

// fresh returns the gathered records that the scope lacks and can take. total is how many messages their session has.
func (p *importPass) fresh(ctx context.Context, total int64) ([]importedRecord, error) {
	refs, lacks := make([]store.Ref, len(p.records)), map[store.Ref]bool{}
	byTie := map[int64]importedRecord{}
	for i, record := range p.records {
		refs[i], lacks[record.Ref], byTie[record.Ref.Tie()] = record.Ref, true, record
	}
	// What a chat model has read further in the export takes the place of what it has read here.
	err := lookUp(ctx, p.Scope, refs, func(held reach, entry store.Entry) error {
		lacks[byTie[entry.Tie].Ref] = byTie[entry.Tie].read > max(held.MessageCount, held.FactsThroughTurn)
		return nil
	})
	first := slices.IndexFunc(p.records, func(record importedRecord) bool { return lacks[record.Ref] })
	switch {
	case err != nil || first < 0:
		return nil, err
	case p.kind == memory.KindAudit || (total == p.session.lines && !p.session.diverged):
		return slices.DeleteFunc(slices.Clone(p.records), func(record importedRecord) bool { return !lacks[record.Ref] }), nil
	case p.kind == memory.KindSummary || p.kind == memory.KindCompression || p.kind == memory.KindProgress:
		return nil, nil // they are of another history, and are made again
	}
	return nil, p.errOtherHistory(p.places[first])
}

func (p *importPass) checkRecords(ctx context.Context) error {
	fresh, err := p.fresh(ctx, cmp.Or(p.session, &importedSession{}).total)
	if err == nil && (p.kind == memory.KindSnapshot || p.kind == memory.KindSnapshotMessage) && p.session.exists && !p.stores {
		err = p.checkSnapshots(ctx, len(fresh))
	}
	p.counts.Unchanged += int64(len(p.records) - len(fresh))
	for _, record := range fresh {
		if p.counts.AuditEvents += int64(record.events); p.kind == memory.KindSnapshot {
			p.counts.Snapshots++
		}
	}
	return err
}

// checkSnapshots refuses new snapshots and copies for a session that has a snapshot of its own, which the copies would change.
func (p *importPass) checkSnapshots(ctx context.Context, fresh int) error {
	if p.kind == memory.KindSnapshot {
		p.session.snapshots += int64(len(p.records) - fresh)
	}
	if fresh == 0 {
		return nil
	}
	held, err := p.store.Count(ctx, store.Of(memory.KindSnapshot).In(p.session.ID))
	if err != nil || held == p.session.snapshots {
		return err
	}
	return p.errOtherHistory(p.places[0])
}

// A snapshot counts messages from its session's start, so it fits no other history than its own.
func (p *importPass) errOtherHistory(place string) error {
	return fault.New(fault.Conflict, "%s: session %q has other messages or snapshots here than in the export, so it cannot take more snapshots: delete it first",
		place, p.session.ID)
}

func (p *importPass) storeRecords(ctx context.Context) error {
	var session tallied
	if p.kind != memory.KindAudit {
		var unlock func()
		err := p.open(ctx, nil)
		if err == nil {
			session, unlock, err = p.lockSession(ctx, p.session.ID, p.session.UserID)
		}
		if err != nil {
			return err
		}
		defer unlock()
		p.session.total = session.MessageCount
	}
	fresh, err := p.fresh(ctx, session.MessageCount)
	if err != nil || len(fresh) == 0 {
		return err
	}
	for again := true; again && err == nil; {
		again, err = p.putDerived(ctx, session, fresh)
	}
	return err
}

// putDerived stores some records, and reports whether the scope has left the model of their vectors meanwhile.
func (p *importPass) putDerived(ctx context.Context, session tallied, records []importedRecord) (outdated bool, _ error) {
	var write store.Write
	for _, record := range records {
		meaning, err := p.vectorOf(ctx, record.text)
		if err != nil {
			return false, err
		}
		record.Vector, record.Space = meaning.vector, meaning.space
		if p.kind == memory.KindCompression {
			if record.Record, err = p.measured(ctx, session, record.Record); err != nil {
				return false, err
			}
		}
		if len(record.Vector) > 0 {
			record.Labels = slices.DeleteFunc(record.Labels, func(label string) bool { return label == pendingLabel })
		}
		write.Records = append(append(write.Records, record.Record), record.beside...)
	}
	first := slices.IndexFunc(write.Records, func(record store.Record) bool { return len(record.Vector) > 0 })
	if err := p.store.Put(ctx, write); err != nil || first < 0 {
		return false, err
	}
	return p.hasLeft(ctx, write.Records[first].Space)
}
