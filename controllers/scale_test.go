package controllers_test

import (
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/memscope/memscope/api/v1alpha1"
)

// callsFor returns the requests about a scope that is alone in its namespace, each without its names, and how often it was made.
func (n namespace) callsFor(scope *v1alpha1.MemoryScope) map[string]int {
	calls := map[string]int{}
	for _, call := range env.calls.matching("", "/namespaces/"+n.name+"/") {
		address, _, _ := strings.Cut(call, "?")
		calls[strings.Fields(call)[1]+" "+path.Base(address)]++
	}
	for _, call := range env.calls.matching("", n.tenantOf(scope)) {
		calls[strings.TrimSuffix(call, " "+n.tenantOf(scope))]++
	}
	return calls
}

// awaitLists waits until the operator has taken two more roll calls.
func awaitLists(t *testing.T) {
	t.Helper()
	want := len(env.calls.matching("list tenants")) + 2
	eventually(t, func() error {
		return unless(len(env.calls.matching("list tenants")) >= want, "the tenants are not listed")
	})
}

func TestANewScopeTakesFourWritesAndThenNoCallOfItsOwn(t *testing.T) {
	t.Parallel()
	for state, c := range map[v1alpha1.ScopeState]struct{ reason, create string }{
		v1alpha1.StateActive:   {"Provisioned", "write Create"},
		v1alpha1.StateInactive: {"Hibernating", "write CreateInactive"},
	} {
		t.Run(string(state), func(t *testing.T) {
			t.Parallel()
			ns := newNamespace(t)
			scope := ns.newScope("support", v1alpha1.MemoryScopeSpec{State: state})
			ns.awaitEvent(scope, "Normal/"+c.reason)
			awaitLists(t)
			made := ns.callsFor(scope)
			// A roll call that falls within the first pass may start a second, which only reads.
			want := map[string]int{"PATCH support": 1, "POST secrets": 1, "PATCH status": 1, "POST events": 1, c.create: 1, "read tenant": min(made["read tenant"], 2)}
			if diff := cmp.Diff(want, made); diff != "" {
				t.Error(diff)
			}
			awaitLists(t)
			if diff := cmp.Diff(made, ns.callsFor(scope)); diff != "" {
				t.Errorf("a quiet scope still costs calls: %s", diff)
			}
		})
	}
}

func TestAnEditedStatusIsRepairedThoughNoWatchReportsIt(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	scope := ns.readyScope("support", "")
	key := scope.Status.Keys[0]
	must(t, env.admin.Status().Patch(t.Context(), scope, client.RawPatch(types.MergePatchType, []byte(`{"status": {"keys": null}}`))))
	ns.await(scope, func() error {
		return unless(len(scope.Status.Keys) == 1 && scope.Status.Keys[0] == key, "the key is not back")
	})
}

func TestAnOverlapEndsWithNoOtherChange(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	scope := ns.readyScope("support", "")
	ns.setKeys(scope, `{"name": "admin", "role": "admin", "revision": 1, "overlap": "3s"}`)
	ns.await(scope, func() error { return unless(scope.Status.Keys[0].Previous == nil, "the old key is still listed") })
}
