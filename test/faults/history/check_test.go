package history

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// op is ann's, in the scope shop and the session monday. It takes from a moment to the next, and each word is a record.
func op(action Action, start time.Duration, words string, changes ...func(*Op)) *Op {
	made := &Op{Action: action, Scope: "shop", User: "ann", Session: "monday", Start: start, End: start + 1}
	for _, change := range changes {
		change(made)
	}
	for word := range strings.FieldsSeq(words) {
		made.Records = append(made.Records, Record{ID: word, Text: word, User: made.User, Session: made.Session})
	}
	return made
}

func until(end time.Duration) func(*Op)     { return func(op *Op) { op.End = end } }
func lingering(end time.Duration) func(*Op) { return func(op *Op) { op.Lingers = end } }
func about(text string) func(*Op)           { return func(op *Op) { op.Target = text } }
func byBob(op *Op)                          { op.User = "bob" }
func inBank(op *Op)                         { op.Scope = "bank" }
func onFriday(op *Op)                       { op.Session = "friday" }
func old(op *Op)                            { op.Old = true }
func degraded(op *Op)                       { op.Degraded = true }
func backfilled(op *Op)                     { op.Backfilled = true }

func TestEachHarmIsFoundAndNoRaceIsTakenForOne(t *testing.T) {
	ab, m := op(Append, 10, "a b"), op(Remember, 10, "m")
	history := func(start time.Duration, words string) *Op { return op(ReadHistory, start, words) }
	bobs := op(Append, 10, "x", byBob, onFriday)
	showingBobs := op(RecallWord, 20, "")
	showingBobs.Session, showingBobs.Records = "", bobs.Records

	for name, test := range map[string]struct {
		ops  []*Op
		want Harm
	}{
		"a history has what was written":               {[]*Op{ab, history(20, "a b")}, ""},
		"a history lacks a message":                    {[]*Op{ab, history(20, "a")}, Lost},
		"a read overlaps the write":                    {[]*Op{ab, history(11, "b")}, ""},
		"a write was never acknowledged":               {[]*Op{op(Append, 10, "a b", until(Never), lingering(15)), history(20, "b")}, ""},
		"a read was never answered":                    {[]*Op{ab, op(ReadHistory, 20, "", until(Never))}, ""},
		"a list lacks a memory":                        {[]*Op{m, op(ListMemories, 20, "")}, Lost},
		"a memory is not found by its id":              {[]*Op{m, op(GetMemory, 20, "", about("m"))}, Lost},
		"recall misses a word":                         {[]*Op{ab, op(RecallWord, 20, "b", about("a"), degraded)}, Lost},
		"recall misses a vector":                       {[]*Op{ab, op(RecallVector, 20, "", about("a"))}, Lost},
		"recall misses a vector that is still to come": {[]*Op{op(Append, 10, "a", degraded), op(RecallVector, 20, "", about("a"))}, ""},
		"it misses that vector after the backfill":     {[]*Op{op(Append, 10, "a", degraded), op(RecallVector, 20, "", about("a"), backfilled)}, Lost},
		"a list lacks a session":                       {[]*Op{ab, op(ListSessions, 20, "")}, Lost},
		"a list lacks a session that is being written": {[]*Op{ab, op(Append, 20, "c"), op(ListSessions, 20, "")}, ""},
		"a read overlaps a delete":                     {[]*Op{ab, op(DeleteSession, 21, ""), history(20, "b")}, ""},
		"a delete comes only after the read":           {[]*Op{ab, op(DeleteSession, 22, ""), history(20, "b")}, Lost},
		"a delete takes a later write":                 {[]*Op{op(Erase, 8, ""), ab, history(20, "")}, Lost},
		"a failed try of a delete takes a later write": {[]*Op{op(Erase, 8, "", lingering(10)), ab, history(20, "")}, ""},
		"an erasure takes another user's":              {[]*Op{ab, op(Erase, 15, "", byBob), history(20, "")}, Lost},
		"an erasure takes another scope's":             {[]*Op{ab, op(Erase, 15, "", inBank), history(20, "")}, Lost},
		"a delete takes another session's":             {[]*Op{ab, op(DeleteSession, 15, "", onFriday), history(20, "")}, Lost},
		"a prune takes what is new":                    {[]*Op{ab, op(Prune, 15, ""), history(20, "")}, Lost},

		"a message is there twice": {[]*Op{ab, history(20, "a b b")}, Duplicated},
		"a session is there twice": {[]*Op{ab, op(ListSessions, 20, "s s")}, Duplicated},

		"a batch is turned round":                  {[]*Op{ab, history(20, "b a")}, Reordered},
		"a retry turns it round":                   {[]*Op{op(Append, 10, "a b", lingering(15)), history(20, "b a")}, Reordered},
		"a write between two tries splits it":      {[]*Op{op(Append, 10, "a b", lingering(15)), op(Append, 10, "c"), history(20, "b c a")}, ""},
		"a later write comes first":                {[]*Op{ab, op(Append, 12, "c"), history(20, "c a b")}, Reordered},
		"it comes before one that was tried twice": {[]*Op{op(Append, 10, "a", lingering(30)), op(Append, 12, "c"), history(20, "c a")}, Reordered},
		"writes that overlap swap places":          {[]*Op{ab, op(Append, 11, "c"), history(20, "c a b")}, ""},
		"two readers see two orders":               {[]*Op{ab, op(Append, 11, "c"), history(20, "c a b"), history(30, "a b c")}, Reordered},
		"a lingering try moves its messages":       {[]*Op{ab, op(Append, 11, "c", lingering(25)), history(20, "c a b"), history(30, "a b c")}, ""},

		"another scope's record shows":   {[]*Op{op(Append, 10, "x", inBank), history(20, "x")}, Leaked},
		"another user's record shows":    {[]*Op{bobs, showingBobs}, Leaked},
		"it shows as the reader's own":   {[]*Op{op(Append, 10, "x", byBob), history(20, "x")}, Leaked},
		"another session's record shows": {[]*Op{op(Append, 10, "x", onFriday), history(20, "x")}, Leaked},
		"a record that nobody wrote":     {[]*Op{history(20, "x")}, Leaked},
		"another scope's session shows":  {[]*Op{op(Append, 10, "x", inBank), op(ListSessions, 20, "s")}, Leaked},

		"a message outlives its session":       {[]*Op{ab, op(DeleteSession, 15, ""), op(RecallWord, 20, "a", about("a"))}, BroughtBack},
		"a memory outlives its session":        {[]*Op{m, op(DeleteSession, 15, ""), op(ListMemories, 20, "m")}, BroughtBack},
		"a memory outlives its delete":         {[]*Op{m, op(DeleteMemory, 15, "", about("m")), op(GetMemory, 20, "m", about("m"))}, BroughtBack},
		"a session outlives its user":          {[]*Op{ab, op(Erase, 15, ""), op(ListSessions, 20, "s")}, BroughtBack},
		"an old message outlives a prune":      {[]*Op{op(Append, 10, "a", old), op(Prune, 15, ""), history(20, "a")}, BroughtBack},
		"a new message keeps it from a prune":  {[]*Op{op(Append, 10, "a", old), op(Append, 15, "b"), op(Prune, 15, ""), history(20, "a b")}, ""},
		"a write overlaps the delete":          {[]*Op{ab, op(DeleteSession, 11, ""), history(20, "a b")}, ""},
		"a lingering try lands after a delete": {[]*Op{op(Append, 10, "a", lingering(15)), op(Erase, 15, ""), history(20, "a")}, ""},
		"an abandoned write outlives a delete": {[]*Op{op(Append, 10, "a", until(Never), lingering(14)), op(Erase, 15, ""), history(20, "a")}, BroughtBack},
	} {
		t.Run(name, func(t *testing.T) {
			got := Check(test.ops)
			if (len(got) == 0) != (test.want == "") || slices.ContainsFunc(got, func(v Violation) bool { return v.Harm != test.want }) {
				t.Errorf("got %v; want %q", got, test.want)
			}
		})
	}
}
