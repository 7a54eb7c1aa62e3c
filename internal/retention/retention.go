// Package retention reads a RetentionPolicy the one way that the operator and
// the data plane share: which scopes it covers, when it runs, and as whom.
package retention

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/childname"
)

// Audience is the audience of a pruning Job's token, so that the token is of
// no use against the API server.
const Audience = "memscope"

// maxCronJobName leaves room for the 11 characters that a CronJob adds to name a Job.
const maxCronJobName = 52

// CronJobName returns the name of the CronJob that runs a policy.
func CronJobName(policyName string) string {
	return childname.Fit(policyName, "-memscope-prune", maxCronJobName)
}

// ServiceAccountName returns the name of the one ServiceAccount, in the
// policy's namespace, that may ask for a run of the policy.
func ServiceAccountName(policyName string) string {
	return CronJobName(policyName)
}

// Selects reports whether a policy covers a scope. It never covers one in
// another namespace. The error is that of an invalid selector.
func Selects(policy *v1alpha1.RetentionPolicy, scope *v1alpha1.MemoryScope) (bool, error) {
	selector, err := Selector(policy)
	if err != nil || policy.Namespace != scope.Namespace {
		return false, err
	}
	return selector.Matches(labels.Set(scope.Labels)) ||
		slices.Contains(policy.Spec.ScopeRefs, v1alpha1.ScopeReference{Name: scope.Name}), nil
}

// Selector parses a policy's selector. A policy without one matches no labels.
func Selector(policy *v1alpha1.RetentionPolicy) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(policy.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("selector: %w", err)
	}
	return selector, nil
}
