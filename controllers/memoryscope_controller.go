package controllers

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/idle"
	"github.com/memscope/memscope/internal/tenant"
)

// Reasons of a MemoryScope's conditions and Events.
const (
	reasonProvisioned         = "Provisioned"
	reasonHibernating         = "Hibernating"
	reasonWeaviateUnavailable = "WeaviateUnavailable"
	reasonInstallChanged      = "InstallChanged"
	reasonTenantLost          = "TenantLost"
	reasonTenantNotUnloaded   = "TenantNotUnloaded"
	reasonTenantHeld          = "TenantHeld"
)

const (
	finalizer = "memscope.dev/tenant"
	// recheckPeriod is the least time between two passes over a scope that nothing disturbs. They mend what a watch missed.
	recheckPeriod = 30 * time.Minute
)

// scopeReconciler keeps a tenant and the Secrets of each MemoryScope.
type scopeReconciler struct {
	cluster
	options  Options
	rollCall *rollCall
	// providerKeys is a cache of the Secrets that opt in.
	providerKeys client.Reader
	// live always asks the API server.
	live client.Reader
}

// Where OwnerReferencesPermissionEnforcement is on, as in OpenShift, owning a
// child takes update on the owner's finalizers, and adopting one takes delete.
//
// +kubebuilder:rbac:groups=memscope.dev,resources=memoryscopes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=memscope.dev,resources=memoryscopes/status,verbs=patch
// +kubebuilder:rbac:groups=memscope.dev,resources=memoryscopes/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete

func (r *scopeReconciler) register(mgr manager.Manager) error {
	r.live = mgr.GetAPIReader()
	r.rollCall = &rollCall{
		tenants: r.options.Tenants, scopes: r.cached, authority: r.authority, period: r.resync, log: r.options.Log,
		resting: map[client.ObjectKey]sight{},
	}
	drifted, err := r.rollCall.register(mgr)
	if err != nil {
		return err
	}
	// Our own status writes start no pass, so an error whose text varies cannot outrun the backoff.
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, awoken())
	// A new Secret is that of a pass which has just ended, or of a scope that is not Ready and has its next pass planned.
	notNew := predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}
	watches := builder.ControllerManagedBy(mgr).
		For(&v1alpha1.MemoryScope{}, builder.WithPredicates(edited)).
		Owns(&corev1.Secret{}, builder.WithPredicates(notNew)).
		Watches(&v1alpha1.RetentionPolicy{}, handler.EnqueueRequestsFromMapFunc(scopesToWake)).
		WatchesRawSource(drifted).
		WithOptions(r.controllerOptions())
	if !r.options.NoProviderKeys {
		providerKeys, err := r.watchProviderKeys(mgr)
		if err != nil {
			return err
		}
		watches = watches.Owns(&rbacv1.Role{}).Owns(&rbacv1.RoleBinding{}).WatchesRawSource(providerKeys)
	}
	return watches.Complete(traced(r.options.Traces, scopeKind, r))
}

func (r *scopeReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	began, scope := r.rollCall.begin(request.NamespacedName), &v1alpha1.MemoryScope{}
	if err := r.Get(ctx, request.NamespacedName, scope); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if !scope.DeletionTimestamp.IsZero() {
		return r.next(r.finalize(ctx, scope))
	}
	// The finalizer comes before the tenant, so that no crash can leave an orphan.
	if err := r.editFinalizer(ctx, scope, controllerutil.AddFinalizer); err != nil {
		return r.next(err)
	}

	before := scope.DeepCopy()
	result := r.provision(ctx, scope)
	scope.Status.ObservedGeneration = scope.Generation
	if err := r.report(ctx, before, scope, &scope.Status.Conditions, result); err != nil {
		return r.next(err)
	}
	return r.plan(scope, result, began)
}

// plan leaves a scope to the roll call if it can, so that thousands of quiet ones cost no passes, in an outage neither.
func (r *scopeReconciler) plan(scope *v1alpha1.MemoryScope, result outcome, began sight) (reconcile.Result, error) {
	switch {
	case result.reason == reasonWeaviateUnavailable && began.outage != "":
		r.rollCall.rest(scope, began, "")
	case result.err != nil:
		return r.next(result.err)
	case !result.ready || result.reason == reasonSuspended || len(scope.Status.WokenFor) > 0:
		return r.next(nil)
	case result.reason == reasonProvisioned:
		r.rollCall.rest(scope, began, tenant.Active)
	default:
		r.rollCall.rest(scope, began, tenant.Inactive)
	}
	pause, deadlines := wait.Jitter(recheckPeriod, 1), overlapEnds(scope)
	if from := idle.From(scope); !from.IsZero() && result.reason == reasonProvisioned {
		deadlines = append(deadlines, from)
	}
	for _, deadline := range deadlines {
		pause = min(pause, max(time.Until(deadline), stalePause))
	}
	return later(pause), nil
}

func (r *scopeReconciler) provision(ctx context.Context, scope *v1alpha1.MemoryScope) outcome {
	if scope.Spec.Suspend {
		return outcome{
			ready:   meta.IsStatusConditionTrue(scope.Status.Conditions, v1alpha1.ConditionReady),
			reason:  reasonSuspended,
			message: "the tenant and the Secret are left as they are until spec.suspend is false",
		}
	}
	// No step waits for another: a leaked key must be replaceable while Weaviate is down.
	keys := r.ensureKeys(ctx, scope)
	providerKey := r.ensureProviderKey(ctx, scope)
	result := r.ensureTenant(ctx, scope)
	switch {
	case !keys.ready:
		return keys
	case result.ready && !providerKey.ready:
		return providerKey
	}
	return result
}

// finalize carries out the deletion policy and lets the scope go. The garbage collector takes the Secret.
func (r *scopeReconciler) finalize(ctx context.Context, scope *v1alpha1.MemoryScope) error {
	if !controllerutil.ContainsFinalizer(scope, finalizer) {
		return nil
	}
	destroy := scope.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete
	// A hold that blocked the deletion instead would leave a stuck namespace, and invite someone to lift it.
	if destroy && scope.Spec.LegalHold {
		destroy = false
		r.announce(ctx, scope, corev1.EventTypeWarning, reasonTenantHeld,
			"spec.legalHold overrules spec.deletionPolicy: the data is kept for a later scope of this namespace and name")
	}
	if destroy {
		if result := r.deleteTenant(ctx, scope); !result.ready {
			before := scope.DeepCopy()
			scope.Status.ObservedGeneration = scope.Generation
			result.message += "; to finish the deletion and keep the data, set spec.deletionPolicy to Retain"
			return cmp.Or(r.report(ctx, before, scope, &scope.Status.Conditions, result), result.err)
		}
	} else if err := r.unloadTenant(ctx, scope); err != nil {
		r.announce(ctx, scope, corev1.EventTypeWarning, reasonTenantNotUnloaded, "the data is kept, but may stay loaded: "+err.Error())
	}
	return client.IgnoreNotFound(r.editFinalizer(ctx, scope, controllerutil.RemoveFinalizer))
}

// editFinalizer patches, because an update would send the spec as well and make us one of its managers.
func (r *scopeReconciler) editFinalizer(ctx context.Context, scope *v1alpha1.MemoryScope, edit func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(scope.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !edit(scope, finalizer) {
		return nil
	}
	return r.Patch(ctx, scope, patch)
}
