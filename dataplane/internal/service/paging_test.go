package service

import (
	"math/rand/v2"
	"testing"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/store"
)

func TestACursorContinuesOnlyItsOwnOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		want := store.Cursor{Key: int64(random.Uint64()), Tie: random.Int64()}
		paging := Paging{Cursor: encodeCursor(store.FirstToLast, &want)}
		if query, err := paging.query(store.Filter{}, store.FirstToLast); err != nil || *query.After != want {
			t.Fatalf("%+v came back as %+v, %v", want, query.After, err)
		}
		if _, err := paging.query(store.Filter{}, store.LastToFirst); !fault.Is(err, fault.Invalid) {
			t.Fatalf("in another order, got %v", err)
		}
	}
}

func FuzzCursor(f *testing.F) {
	f.Add(encodeCursor(store.NewestFirst, &store.Cursor{Key: -1, Tie: 1}))
	f.Fuzz(func(t *testing.T, cursor string) {
		query, err := Paging{Cursor: cursor}.query(store.Filter{}, store.NewestFirst)
		if cursor != "" && query.After == nil && !fault.Is(err, fault.Invalid) {
			t.Errorf("%q was passed over, with error %v", cursor, err)
		}
	})
}
