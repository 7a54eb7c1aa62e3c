package storetest

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// note returns a memory's record whose body is its id, found by the given terms.
func note(id memory.ID, terms ...string) store.Record {
	body, _ := json.Marshal(id)
	return store.Record{Ref: store.Ref{Kind: memory.KindMemory, ID: id}, Time: time.Unix(1e9, 0).UTC(), Body: body, Terms: terms}
}

func notes() store.Filter { return store.Of(memory.KindMemory) }

func put(t *testing.T, s store.Store, records ...store.Record) {
	t.Helper()
	succeeds(t, s.Put(t.Context(), store.Write{Records: records}))
}

func idsOf(t *testing.T, entries []store.Entry) (ids []memory.ID) {
	t.Helper()
	for _, entry := range entries {
		ids = append(ids, parse[memory.ID](t, string(entry.Body)))
	}
	return ids
}

func listed(t *testing.T, s store.Store, filter store.Filter) []memory.ID {
	t.Helper()
	return slices.Sorted(slices.Values(idsOf(t, must(s.List(t.Context(), store.Query{Filter: filter, Limit: 1000}))(t).Entries)))
}

func found(t *testing.T, s store.Store, search store.Search) []memory.ID {
	t.Helper()
	if search.Filter.Kinds == nil {
		search.Filter = notes()
	}
	return slices.Sorted(slices.Values(idsOf(t, must(s.Search(t.Context(), search))(t))))
}

func recordsComeBackAsWritten(t *testing.T, backend Backend) {
	s := backend.Open(t)
	for id, at := range map[memory.ID]time.Time{
		"early": time.Date(1900, 1, 1, 0, 0, 0, 1000, time.UTC), "late": time.Date(2199, 12, 31, 23, 59, 59, 999999000, time.UTC),
	} {
		record := note(id, "term")
		record.Time, record.Position, record.Vector = at, 1<<53-1, direction("x")
		record.Body = []byte(`{"big":12345678901234567890123,"text":"\u0000 🙂 \" 日本語 ` + strings.Repeat("x", len(id)%2*50_000) + `"}`)
		put(t, s, record)

		want := store.Entry{Kind: memory.KindMemory, Time: at, Position: record.Position, Tie: record.Ref.Tie(), Body: record.Body, Vector: record.Vector}
		equal(t, "got", must(s.Get(t.Context(), record.Ref))(t), want)
		equal(t, "listed", must(s.List(t.Context(), store.Query{Filter: store.Only(record.Ref), Limit: 5, Vectors: true}))(t),
			store.Page{Entries: []store.Entry{want}})
		equal(t, "searched", must(s.Search(t.Context(), store.Search{Filter: store.Only(record.Ref), Terms: record.Terms, Limit: 5}))(t),
			[]store.Entry{want})
		equal(t, "tallied", must(s.Tally(t.Context(), store.Only(record.Ref)))(t),
			memory.Tally{Count: 1, Bytes: int64(len(record.Body)), Last: record.Position, Newest: at})
	}
}

func putReplacesARecordAndAllItsIndexEntries(t *testing.T, backend Backend) {
	s := backend.Open(t)
	before, after := note("n", "old"), note("n", "new")
	before.User, before.Vector, after.User = "ann", direction("old"), "bob"
	put(t, s, before)
	put(t, s, after)

	equal(t, "count", must(s.Count(t.Context(), notes()))(t), 1)
	equal(t, "by the old user", listed(t, s, store.Filter{Kinds: notes().Kinds, User: "ann"}), nil)
	equal(t, "by the old term and vector", found(t, s, store.Search{Terms: before.Terms, Vector: before.Vector, Limit: 5}), nil)
	equal(t, "by the new term", found(t, s, store.Search{Terms: after.Terms, Limit: 5}), []memory.ID{"n"})
}

func progressNeedsItsSession(t *testing.T, backend Backend) {
	s := backend.Open(t)
	progress := store.Progress{Session: "s", Tally: memory.Tally{Count: 2, Bytes: 1 << 40, Last: 1 << 50, Newest: *daysAgo(1)}}
	if err := s.Put(t.Context(), store.Write{Progress: &progress}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("progress of a missing session: got %v; want ErrNotFound", err)
	}
	session := note("s")
	session.Ref.Kind = memory.KindSession
	succeeds(t, s.Put(t.Context(), store.Write{Records: []store.Record{session}, Progress: &progress}))

	equal(t, "entry", must(s.Get(t.Context(), session.Ref))(t), store.Entry{
		Kind: memory.KindSession, Time: progress.Tally.Newest, Tie: session.Ref.Tie(), Body: session.Body, Tally: progress.Tally,
	})
	equal(t, "older than its progress", listed(t, s, store.Of(memory.KindSession).OlderThan(progress.Tally.Newest)), nil)
}

func filtersMatchIDsExactly(t *testing.T, backend Backend) {
	s := backend.Open(t)
	var records []store.Record
	for _, id := range awkwardIDs() {
		record := note(id)
		record.Session, record.User, record.Agent = id, id, id
		records = append(records, record)
	}
	put(t, s, records...)

	for i, id := range awkwardIDs() {
		filters := []store.Filter{
			notes().In(id), {Kinds: notes().Kinds, User: id}, {Kinds: notes().Kinds, Agent: id}, store.Only(note(id).Ref),
		}
		for _, filter := range filters {
			equal(t, "listed", listed(t, s, filter), []memory.ID{id})
		}
		equal(t, "deleted by "+string(id), must(s.Delete(t.Context(), filters[i%len(filters)]))(t), 1)
	}
}

func pagesCoverEveryRecordOnceDespiteTies(t *testing.T, backend Backend) {
	s := backend.Open(t)
	var records []store.Record
	for i, id := range numbered("n", 60) {
		record := note(memory.ID(id))
		// Times on both sides of 1970, and more equal keys than a page holds.
		record.Position, record.Time = memory.Position(i%5), time.Unix(int64(i%5-2), 0)
		records = append(records, record)
	}
	put(t, s, records...)
	slices.SortFunc(records, func(a, b store.Record) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.Ref.Tie(), b.Ref.Tie()))
	})

	for _, order := range []store.Order{store.FirstToLast, store.LastToFirst, store.NewestFirst} {
		var got, want []memory.ID
		for _, record := range records {
			want = append(want, record.Ref.ID)
		}
		if order != store.FirstToLast {
			slices.Reverse(want)
		}
		query := store.Query{Filter: notes(), Order: order, Limit: 10}
		for pages := 1; pages <= 6; pages++ {
			page := must(s.List(t.Context(), query))(t)
			got, query.After = append(got, idsOf(t, page.Entries)...), page.Next
			equal(t, "another page follows", page.Next != nil, pages < 6)
		}
		equal(t, "ids", got, want)
	}
}

func aPageStopsAtItsByteLimit(t *testing.T, backend Backend) {
	s := backend.Open(t)
	var records []store.Record
	for _, id := range numbered("n", 18) {
		record := note(memory.ID(id), "large")
		record.Body = []byte(`"` + strings.Repeat("x", 1<<20-2) + `"`)
		records = append(records, record)
	}
	put(t, s, records...)

	query := store.Query{Filter: notes(), Order: store.NewestFirst, Limit: 1000}
	for _, want := range []int{16, 2} {
		page := must(s.List(t.Context(), query))(t)
		equal(t, "entries", len(page.Entries), want)
		equal(t, "size of the last", len(page.Entries[len(page.Entries)-1].Body), 1<<20)
		query.After = page.Next
	}
	equal(t, "cursor after the last page", query.After, nil)
	equal(t, "searched", len(must(s.Search(t.Context(), store.Search{Filter: notes(), Terms: []string{"large"}, Limit: 100}))(t)), 16)
}

func countsAndTalliesFollowTheFilter(t *testing.T, backend Backend) {
	s := backend.Open(t)
	cutoff := *daysAgo(1)
	older, at, other := note("older"), note("at"), note("other")
	older.Time, older.Position, at.Time, other.Ref.Kind = cutoff.Add(-time.Microsecond), 7, cutoff, memory.KindMessage
	put(t, s, older, at, other)

	equal(t, "two kinds", must(s.Count(t.Context(), store.Of(memory.KindMemory, memory.KindMessage)))(t), 3)
	equal(t, "before the cutoff", must(s.Count(t.Context(), notes().OlderThan(cutoff)))(t), 1)
	equal(t, "since the cutoff", must(s.Count(t.Context(), store.Filter{Kinds: notes().Kinds, Since: cutoff}))(t), 1)
	equal(t, "tally", must(s.Tally(t.Context(), notes()))(t), memory.Tally{Count: 2, Bytes: 11, Last: 7, Newest: cutoff})
	equal(t, "deleted", must(s.Delete(t.Context(), notes().OlderThan(cutoff)))(t), 1)
	equal(t, "left", listed(t, s, store.Of(memory.KindMemory, memory.KindMessage)), []memory.ID{"at", "other"})
}

func searchFindsByTermsAndByVector(t *testing.T, backend Backend) {
	s := backend.Open(t)
	worded, near, far := note("worded", "near", "a", "東京", "🙂"), note("near", "other"), note("far", "other")
	near.Vector, far.Vector = direction("tea", "green"), direction("bicycle")
	put(t, s, worded, near, far)

	for _, term := range worded.Terms {
		equal(t, "by "+term, found(t, s, store.Search{Terms: []string{"absent", term}, Limit: 5}), []memory.ID{"worded"})
	}
	equal(t, "the nearest", found(t, s, store.Search{Vector: direction("tea"), Limit: 1}), []memory.ID{"near"})
	equal(t, "all with a vector", found(t, s, store.Search{Vector: direction("tea"), Limit: 5}), []memory.ID{"far", "near"})
	equal(t, "by both, once each", found(t, s, store.Search{Terms: []string{"other", "a"}, Vector: direction("tea"), Limit: 5}),
		[]memory.ID{"far", "near", "worded"})
}

func searchFiltersBeforeItsLimit(t *testing.T, backend Backend) {
	s := backend.Open(t)
	poor := note("poor", "tea", "among", "many", "other", "words")
	poor.User, poor.Vector = "ann", direction(poor.Terms...)
	records := []store.Record{poor}
	for _, id := range numbered("n", 50) {
		good := note(memory.ID(id), "tea")
		good.User, good.Vector = "bob", direction("tea")
		records = append(records, good)
	}
	put(t, s, records...)

	ann := store.Filter{Kinds: notes().Kinds, User: "ann"}
	equal(t, "by terms", found(t, s, store.Search{Filter: ann, Terms: []string{"tea"}, Limit: 3}), []memory.ID{"poor"})
	equal(t, "by vector", found(t, s, store.Search{Filter: ann, Vector: direction("tea"), Limit: 3}), []memory.ID{"poor"})
}

func searchFindsTheBestMatchEvenIfItCameLast(t *testing.T, backend Backend) {
	s := backend.Open(t)
	var records []store.Record
	for _, id := range numbered("n", 300) {
		records = append(records, note(memory.ID(id), "tea", id))
	}
	put(t, s, records...)
	put(t, s, note("best", "green", "tea"), note("second", "green", "car"))

	equal(t, "found", found(t, s, store.Search{Terms: []string{"green", "tea"}, Limit: 2}), []memory.ID{"best", "second"})
}

func anEmptyScopeAnswersEveryCall(t *testing.T, backend Backend) {
	s := backend.Open(t)
	if _, err := s.Get(t.Context(), note("n").Ref); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("Get: got %v; want ErrNotFound", err)
	}
	equal(t, "page", must(s.List(t.Context(), store.Query{Filter: notes(), Order: store.NewestFirst, Limit: 5}))(t), store.Page{})
	equal(t, "search", found(t, s, store.Search{Terms: []string{"tea"}, Vector: direction("tea"), Limit: 5}), nil)
	equal(t, "count", must(s.Count(t.Context(), notes()))(t), 0)
	equal(t, "tally", must(s.Tally(t.Context(), notes()))(t), memory.Tally{})
	equal(t, "deleted", must(s.Delete(t.Context(), notes()))(t), 0)
}
