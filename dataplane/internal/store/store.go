// Package store defines how one scope's records are kept. A store holds no rules: it neither reads a
// record's body nor promises a transaction, because Weaviate has none. Package storetest is the contract.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/memscope/memscope/dataplane/internal/memory"
)

// Store keeps the records of one scope. An outage is a fault with the code Unavailable.
type Store interface {
	// Put stores a write. Once it returns, the write survives a crash and every read sees it.
	// If it fails, any part of the write may have been stored.
	Put(ctx context.Context, write Write) error
	// Get returns one record with its vector, or ErrNotFound.
	Get(ctx context.Context, ref Ref) (Entry, error)
	// List returns a page of records.
	List(ctx context.Context, query Query) (Page, error)
	// Search returns, once each and with their vectors, the matches by terms, best first, and then those by vector.
	// Each of the two lists ends early at MaxPageBytes.
	Search(ctx context.Context, search Search) ([]Entry, error)
	// SearchCost estimates how many records List reads in the time of a recall's searches, as the scope is now.
	SearchCost(ctx context.Context) (int, error)
	// Count returns how many records match. On Weaviate it reads every one of them.
	Count(ctx context.Context, filter Filter) (int64, error)
	// Tally sums up the records that match. It may read every one of them.
	Tally(ctx context.Context, filter Filter) (memory.Tally, error)
	// Delete removes the records that match, however many, and counts them. None is no error.
	Delete(ctx context.Context, filter Filter) (int64, error)
	// Purge removes from the store's files the bytes of all that was deleted or replaced, as far as the store can
	// force that. It changes no record. Its cost may follow the size of the scope, and writes may wait for it.
	Purge(ctx context.Context) error
}

// ErrNotFound means that a record that a call needs does not exist.
var ErrNotFound = errors.New("no such record")

// ErrUnloaded is among the causes of an Unavailable fault when the scope's tenant is inactive, or is being unloaded.
// A tenant can go between the steps of one call, so a Put or a Delete that fails this way may be partly applied.
// The call, made again once the tenant is loaded, finishes it: a Put with its Records in Confirm too, and a Delete
// as it was, which then counts only what was left.
var ErrUnloaded = errors.New("the tenant is not loaded")

// Write is what one call stores.
type Write struct {
	// Records replace any that have the same Ref.
	Records []Record
	// Confirm lists records that are already stored, exactly so, but perhaps by a write that was interrupted.
	// They get the same promise as Records.
	Confirm []Record
	// Progress, if set, is stored after the records. Put returns ErrNotFound if its session is gone.
	Progress *Progress
}

// Progress updates the tally on a session's record, and sets the record's Time to the tally's Newest.
type Progress struct {
	Session memory.ID
	Tally   memory.Tally
}

// Filter selects the records that meet all of its fields. A zero field selects all, but Kinds is required.
type Filter struct {
	Kinds    []memory.Kind
	Refs     []Ref
	Sessions []memory.ID
	User     memory.ID
	Agent    memory.ID
	// Since and Before select the records whose Time is not earlier, and is earlier.
	Since, Before time.Time
	Where         Condition
}

// Of returns the filter for every record of the given kinds.
func Of(kinds ...memory.Kind) Filter {
	return Filter{Kinds: kinds}
}

// Only returns the filter for some records of one kind.
func Only(refs ...Ref) Filter {
	return Filter{Kinds: []memory.Kind{refs[0].Kind}, Refs: refs}
}

// In narrows a filter to some sessions. Naming none is a bug that would select them all, in a delete too.
func (f Filter) In(sessions ...memory.ID) Filter {
	if len(sessions) == 0 {
		panic("store: Filter.In needs a session")
	}
	f.Sessions = sessions
	return f
}

// OlderThan narrows a filter to the records from before a moment.
func (f Filter) OlderThan(moment time.Time) Filter {
	f.Before = moment
	return f
}

// Search asks for up to Limit matches by Terms, and as many by Vector among those of its Space. Either may be empty.
type Search struct {
	Filter Filter
	Terms  []string
	Vector []float32
	Space  Space
	Limit  int
}
