package standalone

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/embed/local"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/internal/manifest"
)

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scopeOf(name, spec string) string {
	return fmt.Sprintf("{apiVersion: memscope.dev/v1alpha1, kind: MemoryScope, metadata: {name: %s, namespace: shop}, spec: {%s}}", name, spec)
}

func policyOf(name, rules string) string {
	return fmt.Sprintf(`{apiVersion: memscope.dev/v1alpha1, kind: RetentionPolicy, metadata: {name: %s, namespace: shop},
 spec: {selector: {}, schedule: "@daily", %s}}`, name, rules)
}

// server is a directory as -f declares it.
type server struct {
	*Directory
	t *testing.T
}

func tryStart(t *testing.T, storage Storage, documents ...string) (server, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "shop.yaml")
	succeeds(t, os.WriteFile(path, []byte("---\n"+strings.Join(documents, "\n---\n")), 0o600))
	manifests, err := manifest.Load(path)
	succeeds(t, err)
	models, err := scopes.NewModels(scopes.Install{}, local.Options{})
	succeeds(t, err)
	directory, err := Open(t.Context(), Options{Manifests: manifests, Storage: storage, Opener: &scopes.Opener{Models: models}})
	return server{directory, t}, err
}

func start(t *testing.T, storage Storage, documents ...string) server {
	t.Helper()
	s, err := tryStart(t, storage, documents...)
	succeeds(t, err)
	return s
}

func newFolder(t *testing.T) *Folder {
	t.Helper()
	folder, err := OpenFolder(t.TempDir())
	succeeds(t, err)
	t.Cleanup(func() { _ = folder.Close() })
	return folder
}

func (s server) scope(name string) *service.Scope {
	s.t.Helper()
	opened, err := s.Scope(s.t.Context(), "shop", name, "")
	succeeds(s.t, err)
	return opened
}

// say writes a message, and a memory with the session's id, both with a plan in their metadata.
func (s server) say(scope string, session memory.ID, daysAgo int, plan string) {
	s.t.Helper()
	ctx, opened, at := s.t.Context(), s.scope(scope), time.Now().AddDate(0, 0, -daysAgo)
	metadata := memory.Metadata(`{"plan":"` + plan + `"}`)
	_, err := opened.PutSession(ctx, session, memory.SessionDraft{UserID: "ann", Metadata: metadata})
	succeeds(s.t, err)
	_, err = opened.AddMessages(ctx, session, memory.MessageBatch{Messages: []memory.MessageDraft{{Role: "user", Content: memory.Content(`"tea"`), Timestamp: &at}}})
	succeeds(s.t, err)
	_, err = opened.AddMemories(ctx, memory.MemoryBatch{Memories: []memory.MemoryDraft{{ID: session, Text: "tea", Timestamp: &at, Metadata: metadata}}})
	succeeds(s.t, err)
}

func (s server) expectSessions(scope string, want ...memory.ID) {
	s.t.Helper()
	page, err := s.scope(scope).ListSessions(s.t.Context(), "", "", service.Paging{})
	succeeds(s.t, err)
	var got []memory.ID
	for _, session := range page.Items {
		got = append(got, session.ID)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("scope %s has the sessions %q; want %q", scope, got, want)
	}
}

// run runs the policy at an index as its schedule would, and returns the log.
func (s server) run(index int) (log string) {
	run, err := scopes.RunPolicy(s.t.Context(), &s.options.Manifests.Policies[index], s.scopes, s.visit)
	logRun(funcr.New(func(_, line string) { log += line + "\n" }, funcr.Options{}), run, err)
	return log
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %s in %s", part, text)
		}
	}
}

func TestWherePoliciesOverlapTheShortestAgeWins(t *testing.T) {
	for _, order := range [][]int{{0, 1}, {1, 0}} {
		s := start(t, newFolder(t), scopeOf("support", ""), policyOf("week", "sessions: {maxAge: 7d}"), policyOf("year", "sessions: {maxAge: 1y}"))
		for session, days := range map[memory.ID]int{"new": 6, "old": 8, "ancient": 400} {
			s.say("support", session, days, "free")
		}
		s.run(order[0])
		s.run(order[1])
		s.expectSessions("support", "new")
	}
}

func TestACapAndFiltersChooseWhatGoes(t *testing.T) {
	s := start(t, newFolder(t), scopeOf("support", ""),
		policyOf("free", `sessions: {maxPerUser: 1, filter: "metadata.plan = 'free'"}, memories: {maxAge: 30d, filter: "metadata.plan = 'pro'"}`))
	s.say("support", "new", 1, "free")
	s.say("support", "old", 40, "free")
	s.say("support", "older", 45, "free")
	s.say("support", "paid", 50, "pro")
	expectText(t, s.run(0), `"sessionsDeleted"=2`, `"messagesDeleted"=2`, `"memoriesDeleted"=1`)
	s.expectSessions("support", "new", "paid")
}

func TestAuditEventsGoByTheirOwnAge(t *testing.T) {
	s := start(t, newFolder(t), scopeOf("support", ""), policyOf("audit", "audit: {maxAge: 30d}"))
	past := service.Service{Clock: func() time.Time { return time.Now().AddDate(0, 0, -31) }}
	_, err := past.Scope(service.Settings{Store: s.byName["shop/support"].store}).PutSession(t.Context(), "old", memory.SessionDraft{})
	succeeds(t, err)
	s.say("support", "new", 0, "free")
	expectText(t, s.run(0), `"auditEventsDeleted"=1`)
	s.expectSessions("support", "new", "old")
}

func TestADryRunReportsByScopeAndAHeldScopeIsSkipped(t *testing.T) {
	s := start(t, newFolder(t), scopeOf("support", ""), scopeOf("sales", ""), scopeOf("legal", "legalHold: true"),
		policyOf("trial", "sessions: {maxAge: 30d}, dryRun: true"), policyOf("real", "sessions: {maxAge: 30d}"))
	for _, scope := range []string{"support", "sales", "legal"} {
		s.say(scope, "old", 40, "free")
	}
	s.say("sales", "older", 50, "free")
	expectText(t, s.run(0), `"scope"="sales" "sessionsDeleted"=2`, `"scope"="support" "sessionsDeleted"=1`, `"sessionsDeleted"=3`)
	s.expectSessions("support", "old")

	expectText(t, s.run(1), `"msg"="scopes pruned: 2; skipped for a legal hold: legal"`)
	s.expectSessions("support")
	s.expectSessions("legal", "old")
	if err := s.scope("legal").DeleteSession(t.Context(), "old", ""); !fault.Is(err, fault.Conflict) {
		t.Errorf("a delete under the hold gave %v; want a conflict", err)
	}
}

func TestABadFilterStopsTheStart(t *testing.T) {
	_, err := tryStart(t, newFolder(t), policyOf("free", `sessions: {maxAge: 1d}, memories: {maxAge: 1d, filter: "plan = free"}`))
	expectText(t, fmt.Sprint(err), `policy "shop/free": spec.memories.filter: `)
}

func TestASpecSetsCompressionAndTheKeepingOfQueries(t *testing.T) {
	s := start(t, newFolder(t), scopeOf("plain", ""), scopeOf("tuned", "audit: {queryText: true}, compression: {maxMessages: 4, keepMessages: 1}"))
	for scope, want := range map[string]bool{"plain": false, "tuned": true} {
		for range 5 {
			_, err := s.scope(scope).AddMessages(t.Context(), "s", memory.MessageBatch{Messages: []memory.MessageDraft{{Role: "user", Content: memory.Content(`"tea"`)}}})
			succeeds(t, err)
		}
		_, err := s.scope(scope).Recall(t.Context(), recall.Query{Text: "oolong"})
		succeeds(t, err)
		succeeds(t, s.options.Opener.Flush(t.Context()))
		events, err := s.scope(scope).ListEvents(t.Context(), service.EventQuery{Types: []audit.Type{"memory.queried", "session.compressed"}})
		succeeds(t, err)
		text, err := json.Marshal(events.Items)
		succeeds(t, err)
		if strings.Contains(string(text), "oolong") != want || strings.Contains(string(text), "session.compressed") != want {
			t.Errorf("scope %s has the events %s", scope, text)
		}
	}
}

func TestAPolicyMayPruneWorkflowsAlone(t *testing.T) {
	s := start(t, newFolder(t), scopeOf("support", ""), policyOf("trial", "workflows: {maxAge: 7d}, dryRun: true"), policyOf("week", "workflows: {maxAge: 7d}"))
	export := `{"type":"header","format":"memscope","version":1}` + "\n"
	for _, days := range []int{6, 8} {
		export += fmt.Sprintf(`{"type":"workflow","id":"%d","workflow_type":"task","created_at":%q}`+"\n", days, time.Now().AddDate(0, 0, -days).Format(time.RFC3339))
	}
	_, err := s.scope("support").Import(t.Context(), strings.NewReader(export+`{"type":"end","records":2}`), service.ImportOptions{})
	succeeds(t, err)

	expectText(t, s.run(0), `"scope"="support"`, `"workflowsDeleted"=1`)
	expectText(t, s.run(1), `"workflowsDeleted"=1`)
	left, err := s.scope("support").Workflows(t.Context(), service.WorkflowQuery{Type: "task"}, service.Paging{})
	if err != nil || len(left.Items) != 1 || left.Items[0].ID != "6" {
		t.Errorf("got %+v and %v; want only the workflow of 6 days ago", left.Items, err)
	}
}
