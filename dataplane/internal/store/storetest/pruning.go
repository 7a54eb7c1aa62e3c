package storetest

import (
	"slices"
	"testing"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/store"
)

func thirtyDays() memory.Retention {
	return memory.Retention{Sessions: &memory.AgeRule{MaxAge: "30d"}, Memories: &memory.AgeRule{MaxAge: "1y"}}
}

func pruneRemovesOnlyWhatIsOld(t *testing.T, backend Backend) {
	scope, ctx := replica(backend.Open(t)), t.Context()
	say(t, scope, "idle", "ann", daysAgo(31), "tea gone", "tea gone too")
	say(t, scope, "active", "ann", daysAgo(400), "tea from an active session")
	say(t, scope, "active", "ann", daysAgo(29), "tea lately")
	remember(t, scope,
		memory.MemoryDraft{Text: "tea outlives its session", SessionID: "idle", Timestamp: daysAgo(364)},
		memory.MemoryDraft{Text: "tea forgotten", Timestamp: daysAgo(366)})

	ambiguous, dry := thirtyDays(), thirtyDays()
	ambiguous.Memories.MaxAge, dry.DryRun = "6m", true
	refused(scope.Prune(ctx, ambiguous))(t, fault.Invalid)
	foreseen := must(scope.Prune(ctx, dry))(t)
	equal(t, "counts before the real run", counts(t, scope), [3]int64{2, 4, 2})

	pruned := must(scope.Prune(ctx, thirtyDays()))(t)
	equal(t, "the dry run's report", foreseen, pruned)
	if pruned.SessionsDeleted != 1 || pruned.MemoriesDeleted != 1 || pruned.BytesFreed < 300 || pruned.BytesFreed > 1500 {
		t.Errorf("pruned %+v; want a session, a memory and the size of four small records", pruned)
	}
	equal(t, "left", recalled(t, scope, recall.Query{Text: "tea"}), []string{"tea from an active session", "tea lately", "tea outlives its session"})
	equal(t, "a second run", must(scope.Prune(ctx, thirtyDays()))(t), memory.Pruned{})
}

// The other replica writes before each of the prune's deletes in turn, with and without reaching the session's record.
func pruneSparesAMessageThatArrivesMeanwhile(t *testing.T, backend Backend) {
	for _, step := range []memory.Kind{memory.KindMessage, memory.KindSession} {
		for _, recorded := range []bool{true, false} {
			records := backend.Open(t)
			writer := replica(meddler{Store: records, beforePut: func(write *store.Write) error {
				if !recorded {
					write.Progress = nil
				}
				return nil
			}})
			say(t, replica(records), "s", "ann", daysAgo(90), "old")
			pruner := replica(meddler{Store: records, beforeDelete: func(filter store.Filter) error {
				if filter.Kinds[0] == step {
					say(t, writer, "s", "ann", nil, "new")
				}
				return nil
			}})
			must(pruner.Prune(t.Context(), thirtyDays()))(t)

			equal(t, "history", historyOf(t, writer, "s"), []string{"new"})
			equal(t, "count", must(writer.GetSession(t.Context(), "s", "ann"))(t).MessageCount, 1)
		}
	}
}

func pruneTrustsMessagesOverAStaleTally(t *testing.T, backend Backend) {
	records := backend.Open(t)
	scope := replica(records)
	for _, id := range numbered("idle", 5) {
		say(t, scope, memory.ID(id), "ann", daysAgo(90), "old")
	}
	say(t, scope, "s", "ann", daysAgo(90), "old")
	forgetful := replica(meddler{Store: records, beforePut: func(write *store.Write) error { write.Progress = nil; return nil }})
	say(t, forgetful, "s", "ann", nil, "new")

	equal(t, "sessions deleted", must(scope.Prune(t.Context(), thirtyDays()))(t).SessionsDeleted, 5)
	equal(t, "history", historyOf(t, scope, "s"), []string{"old", "new"})
}

// Weaviate caps offsets, results and deletes at 10,000.
func historyAndPruneReachPastTenThousand(t *testing.T, backend Backend) {
	scope, ctx := replica(backend.Open(t), keywordsOnly), t.Context()
	texts := numbered("", 10_050)
	for slice := range slices.Chunk(texts, memory.MaxBatch) {
		say(t, scope, "long", "ann", daysAgo(90), slice...)
	}
	for _, id := range numbered("short", 260) {
		say(t, scope, memory.ID(id), "ann", daysAgo(90), "hello")
	}
	say(t, scope, "kept", "ann", nil, "hello")

	equal(t, "history", historyOf(t, scope, "long"), texts)
	equal(t, "at an offset", must(scope.ListMessages(ctx, "long", service.HistoryQuery{Offset: 10_049}))(t).Items[0].ID, "10049")
	dry := thirtyDays()
	dry.DryRun = true
	equal(t, "sessions foreseen", must(scope.Prune(ctx, dry))(t).SessionsDeleted, 261)
	equal(t, "sessions deleted", must(scope.Prune(ctx, thirtyDays()))(t).SessionsDeleted, 261)
	equal(t, "counts", counts(t, scope), [3]int64{1, 1, 0})
}
