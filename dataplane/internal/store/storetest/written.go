package storetest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/memscope/memscope/dataplane/internal/chat"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/prompt"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/store"
)

func episodeSummaries(t *testing.T, scope *service.Scope) (summaries []string) {
	t.Helper()
	for _, e := range episodesOf(t, scope, 100) {
		summaries = append(summaries, e.SummaryModel+": "+e.Summary)
	}
	return summaries
}

func aModelsSummaryIsShownWhereverItCovers(t *testing.T, backend Backend) {
	model, ctx := &script{}, t.Context()
	scope := replica(backend.Open(t), model.summarising)
	say(t, scope, "s", "ann", nil, onTopics(6, 6)...)
	say(t, scope, "other", "ann", nil, "my tea is green")
	equal(t, "before the model has written", summaryOf(t, scope, "s"), "extractive")
	equal(t, "a write calls no model", model.given(), nil)

	readAll(t, scope)
	const first, second, whole = "gist 0+1+2+3+4+5", "gist 6+7+8+9+10+11", "gist 0+1+2+3+4+5+6+7+8+9+10+11"
	equal(t, "the session's", summaryOf(t, scope, "s"), "script: "+whole)
	equal(t, "another's", summaryOf(t, scope, "other"), "script: gist green")
	equal(t, "the episodes'", episodeSummaries(t, scope), []string{"script: " + first, "script: " + second})
	equal(t, "facts that nobody asked for", memoriesOf(t, scope, "ann"), nil)
	found := recalled(t, scope, recall.Query{Text: "gist", Limit: new(4)})
	equal(t, "a default recall", found, []string{first, whole, second, "gist green"})
	filtered := recalled(t, scope, recall.Query{Text: "gist", Filter: "m.private IS NULL"})
	equal(t, "summaries past a filter", slices.Contains(filtered, whole), false)
	equal(t, "by vector", embedded(t, scope, "gist"), 4)

	fitted := must(scope.Context(ctx, prompt.Request{Query: "zebra", SessionID: "s", MaxTokens: 150}))(t)
	if !strings.Contains(fitted.Text, "gist 0+1") || !slices.ContainsFunc(fitted.Sources, func(s prompt.Source) bool { return s.SummaryModel == "script" }) {
		t.Errorf("the context is %+v", fitted)
	}
	compressed := must(scope.Compress(ctx, "s", "", new(2)))(t)
	equal(t, "compression's", compressed.SummaryModel+": "+compressed.Summary, "script: "+whole)
	working := func() memory.Message { return must(scope.ListWorking(ctx, "s", "", service.Paging{}))(t).Items[0] }
	equal(t, "the working history's", strings.HasSuffix(working().Content.Text(), whole), true)

	// The summary has read the message that goes, though compression had not folded it.
	must(scope.RemoveMessages(ctx, "s", service.Removal{Last: 1}))(t)
	equal(t, "after a removal", strings.Contains(exported(t, scope, service.Selection{}), "+11"), false)
	equal(t, "what stands in", working().Metadata, `{"memscope":"summary"}`)
	model.given()
	readAll(t, scope)
	equal(t, "written again", summaryOf(t, scope, "s"), "script: "+strings.TrimSuffix(whole, "+11"))
	equal(t, "from one episode's messages and two summaries", len(model.given()), 5+2)
}

func aModelReadsOnlyWhatIsNew(t *testing.T, backend Backend) {
	records, model, at := backend.Open(t), &script{}, daysAgo(1)
	texts := onTopics(6, 7, 6)
	for i, text := range texts {
		scope := replica(records, model.extracting)
		model.given()
		say(t, scope, "s", "ann", at, text)
		if i == len(texts)-1 {
			equal(t, "a summary that is behind", summaryOf(t, scope, "s"), "extractive")
		}
		if i%4 == 3 || i >= len(texts)-2 {
			readAll(t, scope)
		}
	}
	last := texts[len(texts)-1]
	equal(t, "read for the last", model.given(), []string{"facts " + last, "summary " + last, "summary " + last})
	equal(t, "episodes, some of which had lost messages to the next", episodeSummaries(t, replica(records)),
		[]string{"script: gist 0+1+2+3+4+5", "script: gist 6+7+8+9+10+11+12", "script: gist 13+14+15+16+17+18"})
}

func aLongSessionIsReadInTurnsAndWindows(t *testing.T, backend Backend) {
	model := &script{before: func(messages []chat.Message) error {
		if chat.Fit(messages) < len(messages) {
			return errors.New("too much for one call")
		}
		return nil
	}}
	scope := replica(backend.Open(t), model.extracting, keywordsOnly)
	batch := said("ann", nil, numbered("m", 20)...)
	for i := range batch.Messages {
		batch.Messages[i].Content = memory.Content(`"` + strings.Repeat("-", 2900) + " " + string(rune('a'+i)) + `"`)
	}
	must(scope.AddMessages(t.Context(), "s", batch))(t)
	must(readOnce(t, scope))(t)
	equal(t, "unread after a stint", must(scope.Stats(t.Context()))(t).UnreadSessions, 1)
	readAll(t, scope)
	equal(t, "the summary", summaryOf(t, scope, "s"), "script: gist a+b+c+d+e+f+g+h+i+j+k+l+m+n+o+p+q+r+s+t")
	equal(t, "texts read", len(model.given()), 2*20)
}

func workOutlastsAnOutageAndABadSession(t *testing.T, backend Backend) {
	records, failure := backend.Open(t), errOutage
	model := &script{before: func(messages []chat.Message) error {
		if errors.Is(failure, errOutage) || mentions(messages, "poison") {
			return failure
		}
		return nil
	}}
	scope := replica(records, model.extracting)
	say(t, scope, "bad", "ann", nil, "food is poison")
	say(t, scope, "good", "bob", nil, "tea is green")
	for range 4 {
		_, err := readOnce(t, scope)
		equal(t, "the outage is reported", errors.Is(err, errOutage), true)
	}
	equal(t, "meanwhile", summaryOf(t, scope, "good"), "extractive")
	equal(t, "due at once", must(records.Count(t.Context(), store.Of(memory.KindUnread).OlderThan(time.Now())))(t), 0)

	failure, scope = chat.ErrRejected, replica(records, model.extracting, failingWith(errOutage))
	_, _ = readOnce(t, scope)
	equal(t, "after a restart", summaryOf(t, scope, "good"), "script: gist green")
	scope = replica(records, model.extracting)
	for range 10 {
		_, _ = readOnce(t, scope)
	}
	equal(t, "unread in the end", must(scope.Stats(t.Context()))(t).UnreadSessions, 0)
	equal(t, "embedded once the embedder is back", embedded(t, scope, "gist"), 1)
	equal(t, "the bad session's", summaryOf(t, scope, "bad"), "extractive")
	say(t, scope, "bad", "ann", nil, "tea is black")
	readAll(t, scope)
	equal(t, "and with its next message", summaryOf(t, scope, "bad"), "script: gist black")
	equal(t, "its facts", memoriesOf(t, scope, "ann"), []string{"tea: black"})
}

func aSlowModelHoldsUpNoWriteAndNoOtherSession(t *testing.T, backend Backend) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var own service.Service
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	calls := make(chan bool)
	open := func(name string) *service.Scope {
		settings := service.Settings{Name: name, Store: backend.Open(t)}
		(&script{before: func([]chat.Message) error {
			select {
			case calls <- true:
			case <-ctx.Done():
			}
			<-ctx.Done()
			return ctx.Err()
		}}).summarising(&own, &settings)
		scope := own.Scope(settings)
		say(t, scope, "s", "ann", nil, "tea")
		say(t, scope, "other", "bob", nil, "milk")
		must(scope.SummariseDue(ctx))(t)
		return scope
	}
	scopes := []*service.Scope{open("test/one"), open("test/two")}
	background.Go(func() { own.RunChat(ctx, logr.Discard()) })
	for range 2 * len(scopes) {
		select {
		case <-calls:
		case <-ctx.Done():
			t.Fatal("one call kept another from starting")
		}
	}
	must(scopes[0].AddMessages(ctx, "s", said("ann", nil, "more tea")))(t)
	equal(t, "recalled meanwhile", recalled(t, scopes[0], recall.Query{Text: "tea", UserID: "ann"}), []string{"more tea", "tea"})
}
