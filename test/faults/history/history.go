// Package history holds what apps were told against memscope's guarantees. It does no I/O, and knows nothing of the product's code.
package history

import (
	"math"
	"time"
)

// Never is later than every moment of a run.
const Never = time.Duration(math.MaxInt64)

// Action is what an operation does.
type Action string

// The writes, the deletes and the reads.
const (
	Append   Action = "append"
	Remember Action = "remember"

	DeleteSession Action = "delete session"
	DeleteMemory  Action = "delete memory"
	Erase         Action = "erase"
	Prune         Action = "prune"

	ReadHistory  Action = "read history"
	ListSessions Action = "list sessions"
	ListMemories Action = "list memories"
	GetMemory    Action = "get memory"
	RecallWord   Action = "recall by a word"
	RecallVector Action = "recall by a vector"
)

// Writes reports whether the action stores records.
func (a Action) Writes() bool { return a == Append || a == Remember }

// Deletes reports whether it removes some.
func (a Action) Deletes() bool {
	return a == DeleteSession || a == DeleteMemory || a == Erase || a == Prune
}

// Record is a message or a memory. No two in a run have the same Text. In a list of sessions, it has only the owners.
type Record struct{ ID, Text, User, Session string }

// Op is one operation of an app, with all its tries.
type Op struct {
	Action               Action
	Scope, User, Session string
	// Target is the text of the one record that a read or a delete is about.
	Target string
	// Records are those that a write sent, or a read returned.
	Records []Record
	// Old marks a write whose records are dated so that a prune takes them.
	Old bool
	// Degraded marks a reply that went without the embedder.
	Degraded bool
	// Backfilled marks a read made once no vector was pending any more.
	Backfilled bool
	// Start is before the first try, and End after the acknowledgement, or Never if the app gave up.
	Start, End time.Duration
	// Lingers is until when a try that failed may still take effect, and zero if there was none.
	Lingers time.Duration
}

// Settled is when the operation can change nothing any more.
func (op *Op) Settled() time.Duration {
	if op.End == Never {
		return op.Lingers
	}
	return max(op.End, op.Lingers)
}

func (op *Op) overlaps(other *Op) bool {
	return op.Start <= other.Settled() && other.Start <= op.Settled()
}
