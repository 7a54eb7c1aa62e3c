package controllers_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/tenant"
)

// killWeaviate returns the function that starts it again, which also runs when the test ends.
func killWeaviate(t *testing.T) (restart func()) {
	t.Helper()
	env.Weaviate.Kill()
	restart = sync.OnceFunc(func() { must(t, env.Weaviate.Start(context.Background())) })
	t.Cleanup(restart)
	return restart
}

func TestScopesReportAnOutageAndRecoverByThemselves(t *testing.T) {
	ns := newNamespace(t)
	old := ns.readyScope("old", v1alpha1.DeletionPolicyRetain)
	before := old.Status.DeepCopy()
	restart := killWeaviate(t)
	young := ns.newScope("young", v1alpha1.MemoryScopeSpec{})

	mustContain(t, ns.awaitState(old, isReconciling, "WeaviateUnavailable"), env.Weaviate.URL)
	ns.awaitState(young, isReconciling, "WeaviateUnavailable")
	if old.Status.Tenant != before.Tenant || !cmp.Equal(old.Status.Keys, before.Keys) || young.Status.Tenant != "" {
		t.Errorf("the status must name a tenant exactly when it exists, and keep its keys: %+v, %+v", old.Status, young.Status)
	}

	version := young.ResourceVersion
	ns.awaitPasses(young)
	if ns.get(young); young.ResourceVersion != version {
		t.Errorf("each retry rewrites the status: %+v", young.Status)
	}

	awaitLists(t)
	tries := ns.callsFor(young)["read tenant"]
	for range 10 { // as long as the longest backoff, four times over
		awaitLists(t)
	}
	// A pass may have been on its way.
	if more := ns.callsFor(young)["read tenant"] - tries; more > 1 {
		t.Errorf("a scope asked %d more times for itself, while the roll call knew that Weaviate was down", more)
	}

	ns.delete(ns.secretOf(old))
	ns.await(old, func() error { return unless(!cmp.Equal(old.Status.Keys, before.Keys), "the key was not replaced") })

	restart()
	ns.awaitState(old, isReady, "Provisioned")
	ns.awaitState(young, isReady, "Provisioned")
	if events := ns.events(old); slices.Contains(events, "Warning/TenantLost") {
		t.Errorf("a restart of Weaviate was taken for a loss of data: %v", events)
	}
}

func TestWithWeaviateDownOnlyDeleteWaits(t *testing.T) {
	ns, doomed := newNamespace(t), newNamespace(t)
	deleted := ns.readyScope("deleted", v1alpha1.DeletionPolicyDelete)
	spared := ns.readyScope("spared", v1alpha1.DeletionPolicyDelete)
	retained := doomed.readyScope("retained", v1alpha1.DeletionPolicyRetain)
	restart := killWeaviate(t)

	doomedObject := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: doomed.name}}
	doomed.delete(doomedObject)
	ns.delete(deleted)
	ns.delete(spared)
	mustContain(t, ns.awaitState(spared, isReconciling, "WeaviateUnavailable"), "set spec.deletionPolicy to Retain")
	ns.patch(spared, `{"spec": {"deletionPolicy": "Retain"}}`)
	ns.awaitGone(spared)
	doomed.awaitGone(doomedObject)
	if !ns.exists(deleted) {
		t.Fatal("a scope under Delete went and left its data behind")
	}

	restart()
	ns.awaitGone(deleted)
	ns.awaitTenant(deleted, tenant.Missing)
	ns.awaitTenant(spared, tenant.Active)
	doomed.awaitTenant(retained, tenant.Active)
}

func TestRetainWaitsNeitherForAWeaviateThatHangsNorBehindOtherScopes(t *testing.T) {
	const others = 64
	ns := newNamespace(t)
	for i := range others {
		ns.newScope(fmt.Sprint("other-", i), v1alpha1.MemoryScopeSpec{})
	}
	scope := ns.readyScope("support", v1alpha1.DeletionPolicyRetain)
	ns.awaitPasses(scope)
	env.Weaviate.Pause()
	defer env.Weaviate.Resume()

	// Once the workers have each timed out, every scope is in the queue.
	passes := func() int { return len(env.calls.matching("read tenant")) }
	start := passes()
	eventually(t, func() error { return unless(passes() >= start+16, "the operator has stopped trying") })

	start = passes()
	ns.delete(scope)
	ns.awaitGone(scope)
	if ahead := passes() - start; ahead > others/2 {
		t.Errorf("the deletion waited for %d other passes", ahead)
	}
	ns.awaitEvent(scope, "Warning/TenantNotUnloaded")
}
