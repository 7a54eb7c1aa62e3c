package history

import (
	"slices"
	"time"
)

// fate is what the writes and deletes of a run say about one record.
type fate struct {
	Record
	write *Op
	// index is its place in the write.
	index int
	// threat is the first delete that may have taken it, and doom the first to end of those that must have.
	threat, doom *Op
}

// owedTo reports whether a read that covers the record must return it.
func (f *fate) owedTo(read *Op) bool {
	return f.write.End < read.Start && (f.threat == nil || read.End < f.threat.Start)
}

// barredFrom reports whether a read must not return it.
func (f *fate) barredFrom(read *Op) bool { return f.doom != nil && f.doom.End < read.Start }

// placed is when no later write can come before the record. A lingering try stores it anew after a delete.
func (f *fate) placed() time.Duration {
	if f.threat != nil && f.threat.Start <= f.write.Settled() {
		return max(f.write.End, f.write.Lingers)
	}
	return f.write.End
}

type owner struct{ scope, user, session string }

// fates has every record that was sent.
type fates struct {
	byText map[string]*fate
	// messages are by session, and memories and sessions by user.
	messages, memories map[owner][]*fate
	sessions           map[owner][]string
}

func fatesOf(ops []*Op) fates {
	all := fates{map[string]*fate{}, map[owner][]*fate{}, map[owner][]*fate{}, map[owner][]string{}}
	var deletes []*Op
	for _, op := range ops {
		if op.Action.Deletes() {
			deletes = append(deletes, op)
		} else if op.Action.Writes() {
			all.add(op)
		}
	}
	for _, f := range all.byText {
		for _, d := range deletes {
			if !covers(d, f) || d.Settled() < f.write.Start {
				continue
			}
			if f.threat == nil || d.Start < f.threat.Start {
				f.threat = d
			}
			if f.write.Settled() < d.Start && (f.doom == nil || d.End < f.doom.End) && !all.spares(d, f) {
				f.doom = d
			}
		}
	}
	return all
}

func (all fates) add(write *Op) {
	user, session := owner{write.Scope, write.User, ""}, owner{write.Scope, write.User, write.Session}
	if write.Action == Append && all.messages[session] == nil {
		all.sessions[user] = append(all.sessions[user], write.Session)
	}
	for i, record := range write.Records {
		f := &fate{Record: record, write: write, index: i}
		if all.byText[record.Text] = f; write.Action == Append {
			all.messages[session] = append(all.messages[session], f)
		} else {
			all.memories[user] = append(all.memories[user], f)
		}
	}
}

func covers(d *Op, f *fate) bool {
	if d.Scope != f.write.Scope {
		return false
	}
	switch d.Action {
	case DeleteSession:
		return d.Session == f.Session
	case DeleteMemory:
		return d.Target == f.Text
	case Erase:
		return d.User == f.User
	}
	return f.write.Old
}

// spares reports whether a prune may have kept an old message, because its session had another write.
func (all fates) spares(d *Op, f *fate) bool {
	return d.Action == Prune && f.write.Action == Append &&
		slices.ContainsFunc(all.messages[owner{d.Scope, f.User, f.Session}], func(other *fate) bool {
			return other.write != f.write && other.write.Start <= d.End
		})
}

// coveredBy returns the records that a read asks for.
func (all fates) coveredBy(read *Op) []*fate {
	switch read.Action {
	case ReadHistory:
		return all.messages[owner{read.Scope, read.User, read.Session}]
	case ListMemories:
		return all.memories[owner{read.Scope, read.User, ""}]
	}
	f := all.byText[read.Target]
	if f == nil || f.write.Scope != read.Scope || f.User != read.User {
		return nil
	}
	if read.Action == RecallVector && (read.Degraded || (f.write.Degraded && !read.Backfilled)) {
		return nil
	}
	return []*fate{f}
}
