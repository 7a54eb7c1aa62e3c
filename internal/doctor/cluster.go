package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/kubescope"
	"github.com/memscope/memscope/internal/remote"
	"github.com/memscope/memscope/internal/retention"
)

const (
	// overdueAfter leaves a run that fell due time to end.
	overdueAfter = 2 * time.Hour

	fixOperator = "See that the operator's Pod runs, and read its log."
	fixRun      = "Mend what the message names, and then run it: kubectl -n %s create job retry --from=cronjob/%s"
)

// fixes are by the reason of a Ready condition. docs/troubleshooting.md has more on each.
var fixes = map[string]string{
	"WeaviateUnavailable":  "See that Weaviate's Pod is ready, and that the chart's weaviate.url and key are right.",
	"InstallChanged":       "Set the chart's installID back to what it was. The data is untouched.",
	"ProviderKeyMissing":   "Create the Secret that the scope names, with the label memscope.dev/provider-key=true.",
	"ProviderKeysDisabled": "Set the chart's operator.providerKeys, or use the data plane's own embedder.",
	"Hibernating":          "Set spec.state to Active.",
	"InvalidSchedule":      "Give spec.schedule five fields and a date that exists, and spec.timeZone a name such as Europe/Berlin.",
	"InvalidSelector":      "Correct spec.selector: In and NotIn take values, and Exists takes none.",
	"ScopeNotFound":        "Correct spec.scopeRefs, which reach only the policy's own namespace.",
	"NameTaken":            "Delete or rename the object that the message names.",
	"RequestFailed":        "Lift what the API server names, such as a ResourceQuota or an admission policy.",
	"Suspended":            "Set spec.suspend to false.",
}

// examineCluster returns nil if it finds no way to the scope.
func (r *Report) examineCluster(ctx context.Context, target remote.Target, cluster *kubescope.Cluster) *remote.Scope {
	if !r.add(checkCRDs(target, cluster, cluster.CheckCRDs(ctx))) {
		return nil
	}
	resource, err := cluster.Scope(ctx, target.NamedScope())
	if err != nil {
		r.add(fail("memoryscope", err.Error(), cmp.Or(fixAccess(err, "get memoryscopes"), "Give --scope one that kubectl get memoryscopes -A lists, or apply it.")))
		return nil
	}
	r.add(checkResource(resource))
	switch policies, err := cluster.Policies(ctx, resource); {
	case err != nil:
		r.add(skip("policies", err.Error()))
	case len(policies) == 0:
		r.add(ok("policies", "none covers the scope, so it keeps everything"))
	default:
		for _, policy := range policies {
			r.add(checkPolicy(&policy, time.Now()))
		}
	}
	secret, err := cluster.Secret(ctx, resource)
	if err != nil {
		r.add(fail("secret", err.Error(), cmp.Or(fixAccess(err, "get that Secret"), "The operator writes it, unless the scope is suspended. "+fixOperator)))
		return nil
	}
	r.add(ok("secret", resource.Status.SecretName+" has a url and a token"))
	scope, err := target.OpenThrough(ctx, cluster, secret)
	switch {
	case err != nil:
		r.add(fail("connection", err.Error(),
			"See that the data plane's Pods are ready, and that you may get its Service, list its Pods and create pods/portforward. Or give --url."))
	case scope.Forward != nil:
		r.add(ok("connection", "a port is forwarded to the Pod "+scope.Forward.Pod))
	}
	return scope
}

func fixAccess(err error, right string) string {
	if apierrors.IsForbidden(err) {
		return "Ask for the right to " + right + ", or leave out the cluster and give --url and --token-file."
	}
	return ""
}

func checkCRDs(target remote.Target, cluster *kubescope.Cluster, err error) Check {
	switch {
	case err == nil:
		return ok("cluster", cluster.String()+" has the CRDs")
	case errors.Is(err, kubescope.ErrNoCRDs):
		return fail("cluster", target.InPlaceOfLocal(err).Error(), "Install memscope's chart there, or choose another cluster with --context.")
	}
	return fail("cluster", target.InPlaceOfLocal(err).Error(), "See that kubectl can reach it and is signed in, or choose another with --context.")
}

// checkReady is nil if an object is Ready as it is now declared.
func checkReady(name string, object metav1.Object, observed int64, conditions []metav1.Condition) *Check {
	ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
	switch {
	case object.GetDeletionTimestamp() != nil:
		return new(fail(name, "it is being deleted", "If that lasts, its finalizer waits for the operator or Weaviate. "+fixOperator))
	case ready == nil || observed < object.GetGeneration():
		return new(fail(name, "the operator has not seen its latest change", fixOperator))
	case ready.Reason == "Suspended":
		return new(warn(name, ready.Reason+": "+ready.Message, fixes[ready.Reason]))
	case ready.Status != metav1.ConditionTrue || ready.Reason == "Hibernating":
		return new(fail(name, ready.Reason+": "+ready.Message, cmp.Or(fixes[ready.Reason], fixOperator)))
	}
	return nil
}

func checkResource(scope *v1alpha1.MemoryScope) Check {
	if found := checkReady("memoryscope", scope, scope.Status.ObservedGeneration, scope.Status.Conditions); found != nil {
		return *found
	}
	return ok("memoryscope", scope.Namespace+"/"+scope.Name+" is Ready")
}

func checkPolicy(policy *v1alpha1.RetentionPolicy, now time.Time) Check {
	name, run := "policy "+policy.Name, policy.Status.LastRun
	if run != nil && run.Result == v1alpha1.PruneFailed {
		return fail(name, "its last run failed: "+run.Message, fmt.Sprintf(fixRun, policy.Namespace, policy.Status.CronJobName))
	}
	if found := checkReady(name, policy, policy.Status.ObservedGeneration, policy.Status.Conditions); found != nil {
		return *found
	}
	if due, overdue := retention.Overdue(policy, now.Add(-overdueAfter)); overdue {
		return warn(name, "no run has ended since one fell due at "+due.UTC().Format(time.RFC3339),
			fmt.Sprintf("See why its Job does not start or end: kubectl -n %s describe cronjob %s", policy.Namespace, policy.Status.CronJobName))
	}
	detail := "it is Ready, and has not run yet"
	if run != nil {
		detail = "it is Ready, and its last run succeeded at " + run.CompletionTime.UTC().Format(time.RFC3339)
	}
	if policy.Spec.DryRun {
		return warn(name, detail+", but it is a dry run, which deletes nothing", "Set spec.dryRun to false once its counts look right.")
	}
	return ok(name, detail)
}
