package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/internal/retention"
)

const apiTimeout = 10 * time.Second

// RunPolicy runs a policy for the Job that holds its ServiceAccount's token, and records the result in its status.
// The Job says nothing but which policy, so the right to create Pods gives no reach beyond what was declared.
func (d *Directory) RunPolicy(ctx context.Context, namespace, name, token string) (scopes.PolicyRun, error) {
	policy, candidates, err := d.authorize(ctx, client.ObjectKey{Namespace: namespace, Name: name}, token)
	if err != nil {
		return scopes.PolicyRun{}, err
	}
	started := metav1.Now()
	run, err := scopes.RunPolicy(ctx, policy, candidates, d.open)

	last := v1alpha1.PruneRun{
		Result: v1alpha1.PruneSucceeded, Message: run.Summary(), StartTime: started, CompletionTime: metav1.Now(), DryRun: run.DryRun,
		SessionsDeleted: run.SessionsDeleted, MemoriesDeleted: run.MemoriesDeleted, BytesFreed: run.BytesFreed,
	}
	if err != nil {
		last.Result = v1alpha1.PruneFailed
		_, last.Message = fault.Public(err)
	}
	return run, errors.Join(err, d.record(context.WithoutCancel(ctx), policy, last))
}

// authorize reads from the API server, not the watch: a policy that was just suspended or lengthened must hold.
func (d *Directory) authorize(ctx context.Context, name client.ObjectKey, token string) (*v1alpha1.RetentionPolicy, []v1alpha1.MemoryScope, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()

	if err := d.review(ctx, name, token); err != nil {
		return nil, nil, err
	}
	policy, candidates := &v1alpha1.RetentionPolicy{}, &v1alpha1.MemoryScopeList{}
	err := d.live.Get(ctx, name, policy)
	if err == nil {
		err = d.live.List(ctx, candidates, client.InNamespace(name.Namespace))
	}
	switch {
	case apierrors.IsNotFound(err) || !policy.DeletionTimestamp.IsZero():
		return nil, nil, fault.New(fault.NotFound, "policy %q does not exist", name)
	case err != nil:
		return nil, nil, fault.Wrap(err, fault.Unavailable, "policy %q cannot be read from Kubernetes", name)
	case policy.Spec.Suspend:
		return nil, nil, fault.New(fault.Conflict, "policy %q is suspended: set spec.suspend to false", name)
	}
	return policy, candidates.Items, nil
}

func (d *Directory) review(ctx context.Context, policy client.ObjectKey, token string) error {
	unknown := fault.New(fault.Unauthorized, "the request has no valid ServiceAccount token with the audience %q", retention.Audience)
	if token == "" {
		return unknown
	}
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{retention.Audience}}}
	if err := d.live.Create(ctx, review); err != nil {
		return fault.Wrap(err, fault.Unavailable, "the token cannot be checked with Kubernetes")
	}
	// An authenticator that knows nothing of audiences passes a token and leaves this list empty.
	if !review.Status.Authenticated || !slices.Contains(review.Status.Audiences, retention.Audience) {
		return unknown
	}
	if review.Status.User.Username != "system:serviceaccount:"+policy.Namespace+":"+retention.ServiceAccountName(policy.Name) {
		return fault.New(fault.Forbidden, "%s may not run policy %q: only its own ServiceAccount may", review.Status.User.Username, policy)
	}
	return nil
}

func (d *Directory) record(ctx context.Context, policy *v1alpha1.RetentionPolicy, last v1alpha1.PruneRun) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()

	patch, err := json.Marshal(map[string]any{"status": map[string]any{"lastRun": last}})
	if err == nil {
		err = d.live.Status().Patch(ctx, policy, client.RawPatch(types.MergePatchType, patch))
	}
	if client.IgnoreNotFound(err) != nil {
		return fault.Wrap(err, fault.Unavailable, "the run ended, but its result cannot be written to the policy's status")
	}
	return nil
}
