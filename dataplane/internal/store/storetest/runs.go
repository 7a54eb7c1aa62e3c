package storetest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// inBackground runs some of a replica's loops until the test ends, or the function that it returns is called.
func inBackground(t *testing.T, loops ...func(context.Context, logr.Logger)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for _, loop := range loops {
		running.Go(func() { loop(ctx, logr.Discard()) })
	}
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

// working returns a replica that resumes workflows and fills in vectors.
func working(t *testing.T, records store.Store, changes ...func(*service.Service, *service.Settings)) (_ *service.Scope, stop func()) {
	var own *service.Service
	scope := replica(records, append(changes, func(s *service.Service, _ *service.Settings) { own = s })...)
	return scope, inBackground(t, own.Resume, own.Backfill)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func awaitWorkflow(t *testing.T, scope *service.Scope, id memory.ID, holds func(memory.Workflow) bool) (w memory.Workflow) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the workflow: %+v", w)
		}
	}()
	eventually(t, string(id), func() bool {
		w, _ = scope.Workflow(t.Context(), id, "")
		return w.ID != "" && holds(w)
	})
	return w
}

func awaitEnd(t *testing.T, scope *service.Scope, id memory.ID, want memory.Status) memory.Workflow {
	t.Helper()
	w := awaitWorkflow(t, scope, id, func(w memory.Workflow) bool { return w.Status.Ended() })
	equal(t, "the end of "+string(id), w.Status, want)
	return w
}

func latestOf(t *testing.T, scope *service.Scope, workflowType string) memory.Workflow {
	t.Helper()
	return must(scope.Workflows(t.Context(), service.WorkflowQuery{Type: workflowType}, service.Paging{}))(t).Items[0]
}

// cutOff returns a replica whose caller leaves when the first record of a kind is about to be deleted.
func cutOff(t *testing.T, records store.Store, kind memory.Kind) (*service.Scope, context.Context) {
	ctx, leave := context.WithCancel(t.Context())
	return replica(meddler{Store: records, beforeDelete: func(filter store.Filter) error {
		if slices.Contains(filter.Kinds, kind) {
			leave()
		}
		return ctx.Err()
	}}), ctx
}

func anErasureThatIsCutOffGoesOnElsewhere(t *testing.T, backend Backend) {
	records := backend.Open(t)
	first, ctx := cutOff(t, records, memory.KindMessage)
	say(t, first, "s", "zanzibar", nil, "tea", "milk")
	_, err := first.EraseUser(ctx, "zanzibar")
	equal(t, "cut off", err != nil, true)
	equal(t, "left", counts(t, first), [3]int64{1, 2, 0})

	second, _ := working(t, records)
	erasure := awaitEnd(t, second, latestOf(t, second, memory.TypeErase).ID, memory.Completed)
	equal(t, "counts", parse[memory.Erased](t, string(erasure.Result)), memory.Erased{SessionsDeleted: 1, MessagesDeleted: 2})
	equal(t, "left in the end", counts(t, second), [3]int64{})
	stored := must(records.Get(t.Context(), store.Ref{Kind: memory.KindWorkflow, ID: erasure.ID}))(t)
	equal(t, "its record names the user", strings.Contains(string(stored.Body), "zanzibar"), false)
}

func anErasureThatWasRunAgainNeverResumes(t *testing.T, backend Backend) {
	records := backend.Open(t)
	first, ctx := cutOff(t, records, memory.KindMessage)
	say(t, first, "s", "ann", nil, "tea")
	say(t, first, "b", "bob", nil, "tea")
	_, _ = first.EraseUser(ctx, "bob")
	bobs := latestOf(t, first, memory.TypeErase)
	first, ctx = cutOff(t, records, memory.KindMessage)
	_, _ = first.EraseUser(ctx, "ann")
	anns := latestOf(t, first, memory.TypeErase)

	must(replica(records).EraseUser(t.Context(), "ann"))(t)
	equal(t, "the first try", must(first.Workflow(t.Context(), anns.ID, ""))(t).Status, memory.Completed)
	equal(t, "another user's", must(first.Workflow(t.Context(), bobs.ID, ""))(t).Status, memory.Running)
}

// To a replica whose clock is ahead, a run that is under way seems to have been left.
func anErasureThatAnotherReplicaFailsIsNotAcknowledged(t *testing.T, backend Backend) {
	records, ctx := backend.Open(t), t.Context()
	ahead := replica(records, func(s *service.Service, _ *service.Settings) {
		s.Clock = func() time.Time { return time.Now().Add(time.Minute) }
	})
	say(t, replica(records), "s", "ann", nil, "tea")
	var run struct {
		ID  memory.ID
		Run struct{ ID string }
	}
	eraser := replica(meddler{Store: records, beforePut: func(write *store.Write) error {
		if record := write.Records[0]; record.Ref.Kind == memory.KindWorkflow {
			return json.Unmarshal(record.Body, &run)
		}
		say(t, replica(records).As("app"), "since", "ann", nil, "milk")
		outcome, _ := ahead.Advance(ctx, service.Run{Workflow: run.ID, ID: run.Run.ID})
		equal(t, "the run that was taken over", outcome.Status, memory.Failed)
		return nil
	}})
	refused(eraser.EraseUser(ctx, "ann"))(t, fault.Conflict)
	equal(t, "left", historyOf(t, ahead, "s"), []string{"tea"})
}

func anErasureThatResumesLateTakesNoLaterWrite(t *testing.T, backend Backend) {
	later := func(s *service.Service, _ *service.Settings) {
		s.Clock = func() time.Time { return time.Now().Add(time.Minute) }
	}
	for writer, want := range map[memory.ID]memory.Status{"ann": memory.Failed, "bob": memory.Completed} {
		records := backend.Open(t)
		first, ctx := cutOff(t, records, memory.KindMessage)
		say(t, first, "s", "ann", nil, "tea")
		_, _ = first.EraseUser(ctx, "ann")
		say(t, replica(records).As("app"), "since", writer, nil, "milk")

		second, _ := working(t, records, later)
		awaitEnd(t, second, latestOf(t, second, memory.TypeErase).ID, want)
		equal(t, "written since", historyOf(t, second, "since"), []string{"milk"})
	}
}

func aPruneKeepsNoIDsOnceItHasAnswered(t *testing.T, backend Backend) {
	records := backend.Open(t)
	scope := replica(records)
	say(t, scope, "s", "zanzibar", daysAgo(40), "tea")
	pruned := must(scope.Prune(t.Context(), memory.Retention{Sessions: &memory.SessionRule{MaxAge: "30d", Filter: "user_id = zanzibar"}}))(t)
	equal(t, "named in the reply", pruned.Sessions[0].UserID, "zanzibar")
	stored := must(records.Get(t.Context(), store.Ref{Kind: memory.KindWorkflow, ID: latestOf(t, scope, memory.TypePrune).ID}))(t)
	equal(t, "named in the record", strings.Contains(string(stored.Body), "zanzibar"), false)
}

func aPruneResumesOnlyWhileItMay(t *testing.T, backend Backend) {
	rules := memory.Retention{Sessions: &memory.SessionRule{MaxAge: "30d"}, Memories: &memory.MemoryRule{MaxAge: "30d"}}
	for name, test := range map[string]struct {
		change func(*service.Service, *service.Settings)
		status memory.Status
		left   int64
	}{
		"as it was":    {func(*service.Service, *service.Settings) {}, memory.Completed, 0},
		"under a hold": {func(_ *service.Service, s *service.Settings) { s.LegalHold = true }, memory.Failed, 1},
		"a day later": {func(s *service.Service, _ *service.Settings) {
			s.Clock = func() time.Time { return time.Now().Add(24 * time.Hour) }
		}, memory.Failed, 1},
	} {
		records := backend.Open(t)
		first, ctx := cutOff(t, records, memory.KindMemory)
		say(t, first, "s", "ann", daysAgo(40), "tea")
		_, _ = first.Prune(ctx, rules)

		second, stop := working(t, records, test.change)
		prune := awaitEnd(t, second, latestOf(t, second, memory.TypePrune).ID, test.status)
		stop()
		equal(t, name+": sessions left", counts(t, second)[0], test.left)
		equal(t, name+": sessions counted", parse[memory.Pruned](t, string(prune.Result)).SessionsDeleted, 1-test.left)
	}
}

func aCancelledPruneStopsAndTellsItsCaller(t *testing.T, backend Backend) {
	records, ctx := backend.Open(t), t.Context()
	admin := replica(records)
	say(t, admin, "s", "ann", daysAgo(40), "tea")
	remember(t, admin, memory.MemoryDraft{Text: "old", Timestamp: daysAgo(40)})
	var asked atomic.Bool
	pruner := replica(meddler{Store: records, beforeDelete: func(filter store.Filter) (err error) {
		if slices.Contains(filter.Kinds, memory.KindMemory) && !asked.Swap(true) {
			_, err = admin.CancelWorkflow(ctx, latestOf(t, admin, memory.TypePrune).ID)
		}
		return err
	}})
	refused(pruner.Prune(ctx, memory.Retention{Sessions: &memory.SessionRule{MaxAge: "30d"}, Memories: &memory.MemoryRule{MaxAge: "30d"}}))(t, fault.Conflict)
	equal(t, "left", counts(t, admin), [3]int64{1, 1, 0})
	prune := latestOf(t, admin, memory.TypePrune)
	equal(t, "cancelled again", must(admin.CancelWorkflow(ctx, prune.ID))(t), prune)

	must(admin.EraseUser(ctx, "ann"))(t)
	refused(admin.CancelWorkflow(ctx, latestOf(t, admin, memory.TypeErase).ID))(t, fault.Conflict)
	refused(admin.CancelWorkflow(ctx, "absent"))(t, fault.NotFound)
}

func summarisingShowsAsWorkflowsThatGoWithTheirSession(t *testing.T, backend Backend) {
	records, ctx := backend.Open(t), t.Context()
	var own *service.Service
	scope := replica(records, new(script).extracting, func(s *service.Service, _ *service.Settings) { own = s })
	stop := inBackground(t, own.Summarise, own.RunChat)
	say(t, scope, "s", "ann", nil, "drink is tea")
	awaitEnd(t, scope, memory.TypeSummarise, memory.Completed)
	var linked []memory.Workflow
	eventually(t, "the chat model", func() bool {
		linked = must(scope.Workflows(ctx, service.WorkflowQuery{Session: "s", Status: memory.Completed}, service.Paging{}))(t).Items
		return len(linked) > 0
	})
	stop()
	equal(t, "its type and user", []string{linked[0].Type, string(linked[0].UserID)}, []string{memory.TypeChat, "ann"})
	equal(t, "facts", counts(t, scope)[2], 1)

	perUser := replica(records, func(_ *service.Service, settings *service.Settings) { settings.PerUser = true })
	wide := must(perUser.Workflows(ctx, service.WorkflowQuery{Own: true}, service.Paging{}))(t).Items
	equal(t, "with no user named, under PerUser", wide, []memory.Workflow{must(perUser.Workflow(ctx, memory.TypeSummarise, ""))(t)})
	refused(perUser.Workflow(ctx, linked[0].ID, ""))(t, fault.Invalid)
	refused(perUser.For(service.Caller{Role: service.Admin, User: "ann"}).Workflow(ctx, memory.TypeSummarise, ""))(t, fault.NotFound)

	succeeds(t, scope.DeleteSession(ctx, "s", ""))
	refused(scope.Workflow(ctx, linked[0].ID, ""))(t, fault.NotFound)
}

func aSessionIsReadWhicheverReplicaSummarisedIt(t *testing.T, backend Backend) {
	records, ctx := backend.Open(t), t.Context()
	var own *service.Service
	scope := replica(records, new(script).extracting, func(s *service.Service, _ *service.Settings) { own = s })
	inBackground(t, own.Summarise, own.RunChat)
	for i, text := range []string{"drink is tea", "town is Oslo"} {
		say(t, scope, memory.ID(text), "ann", nil, text)
		must(replica(records, new(script).extracting).SummariseDue(ctx))(t)
		eventually(t, "the fact", func() bool { return counts(t, scope)[2] == int64(i+1) && must(scope.Stats(ctx))(t).UnreadSessions == 0 })
	}
}

func aMarkThatOutlivedItsSessionBeginsNoWorkflow(t *testing.T, backend Backend) {
	records, ctx := backend.Open(t), t.Context()
	var own *service.Service
	scope := replica(records, new(script).extracting, func(s *service.Service, _ *service.Settings) { own, s.Runner = s, refusing{t} })
	say(t, scope, "s", "ann", nil, "tea")
	must(scope.SummariseDue(ctx))(t)
	must(records.Delete(ctx, store.Of(memory.KindSession)))(t)
	inBackground(t, own.RunChat)
	eventually(t, "the mark to go", func() bool { return must(scope.Stats(ctx))(t).UnreadSessions == 0 })
}

// refusing is a runner that must be given nothing.
type refusing struct{ t *testing.T }

func (r refusing) Start(_ context.Context, run service.Run) error {
	r.t.Errorf("started %+v", run)
	return nil
}
func (refusing) Await(context.Context, service.Run) error  { return nil }
func (refusing) Cancel(context.Context, service.Run) error { return nil }
