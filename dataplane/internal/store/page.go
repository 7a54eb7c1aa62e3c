package store

// MaxPageBytes ends a page early, so that a thousand large records are never in memory at once.
const MaxPageBytes = 16 << 20

// Order is a way to sort records. Equal keys are ordered by Ref.Tie, in the same direction.
type Order int

// The orders. Unordered is the cheapest, and cannot be continued with a cursor.
const (
	Unordered Order = iota
	FirstToLast
	LastToFirst
	NewestFirst
)

// Query asks for a page.
type Query struct {
	Filter Filter
	Order  Order
	// After continues from an earlier page of the same order.
	After *Cursor
	Limit int
	// Vectors asks for the records' vectors too.
	Vectors bool
}

// Cursor is a place in an order. It stays valid whatever is written or deleted meanwhile.
type Cursor struct {
	Key, Tie int64
}

// Page holds at least one entry unless nothing matches, and has Next unless it is the last.
type Page struct {
	Entries []Entry
	Next    *Cursor
}

// Fits returns how many records, of the given sizes, belong on the page.
// A store reads one more than the limit, to learn whether another page follows.
func (q Query) Fits(sizes []int) int {
	total := 0
	for i, size := range sizes {
		if total += size; i == q.Limit || (i > 0 && total > MaxPageBytes) {
			return i
		}
	}
	return len(sizes)
}

// Page returns the page that holds the entries.
func (q Query) Page(entries []Entry, more bool) Page {
	if !more || len(entries) == 0 {
		return Page{Entries: entries}
	}
	last := entries[len(entries)-1]
	next := Cursor{Key: int64(last.Position), Tie: last.Tie}
	if q.Order == NewestFirst {
		next.Key = last.Time.UnixMicro()
	}
	return Page{Entries: entries, Next: &next}
}
