package scopes

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/filter"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/internal/retention"
)

// Visit calls use on a scope. It wakes a hibernating one first, and puts it back to sleep whatever happens.
type Visit func(ctx context.Context, scope *v1alpha1.MemoryScope, use Use) error

// Use is work on a scope.
type Use func(context.Context, *service.Scope) error

// A Visit returns one of these to have its scope skipped.
var (
	ErrLegalHold = errors.New("the scope has a legal hold")
	ErrSuspended = errors.New("the scope is hibernating, and suspended")
)

// RunPolicy prunes those of the candidates that a policy selects. One scope's failure does not spare the others.
func RunPolicy(ctx context.Context, policy *v1alpha1.RetentionPolicy, candidates []v1alpha1.MemoryScope, visit Visit) (PolicyRun, error) {
	run := PolicyRun{DryRun: policy.Spec.DryRun}
	if err := CheckPolicy(policy); err != nil {
		return run, err
	}
	var failures []error
	first := 0
	// The last run may have run out of time, and would never reach the scopes at the end.
	if last := policy.Status.LastRun; last != nil && last.Result == v1alpha1.PruneFailed {
		first = rand.IntN(max(1, len(candidates)))
	}
	for i := range candidates {
		scope := &candidates[(first+i)%len(candidates)]
		if selected, _ := retention.Selects(policy, scope); !selected || !scope.DeletionTimestamp.IsZero() {
			continue
		}
		pruned, err := prune(ctx, policy, scope, visit)
		run.add(scope.Name, pruned)
		switch {
		case err == nil:
			run.Scopes++
		case errors.Is(err, ErrLegalHold):
			run.Held = append(run.Held, scope.Name)
		case errors.Is(err, ErrSuspended):
			run.Skipped = append(run.Skipped, scope.Name)
		case ctx.Err() != nil:
			return run, errors.Join(append(failures, fault.Wrap(err, fault.Unavailable, "the run was cut off while pruning scope %q", Name(scope)))...)
		default:
			code, message := fault.Public(err)
			failures = append(failures, fault.Wrap(err, code, "pruning scope %q: %s", Name(scope), message))
		}
	}
	return run, errors.Join(failures...)
}

func prune(ctx context.Context, policy *v1alpha1.RetentionPolicy, scope *v1alpha1.MemoryScope, visit Visit) (pruned memory.Pruned, err error) {
	if scope.Spec.LegalHold {
		return pruned, ErrLegalHold
	}
	err = visit(ctx, scope, func(ctx context.Context, opened *service.Scope) (err error) {
		pruned, err = opened.As("policy:"+policy.Namespace+"/"+policy.Name).Prune(ctx, rulesOf(policy.Spec))
		return err
	})
	return pruned, err
}

// CheckPolicy finds the mistakes that a policy's schema cannot.
func CheckPolicy(policy *v1alpha1.RetentionPolicy) error {
	_, err := retention.Selector(policy)
	if err != nil {
		err = fault.New(fault.Invalid, "%v", err)
	}
	check := func(field string, rule *v1alpha1.Rule) {
		if err == nil && rule != nil {
			_, err = filter.ParseRule(rule.Filter)
			err = fault.At(err, "spec.%s.filter", field)
		}
	}
	check("sessions", policy.Spec.Sessions)
	check("memories", policy.Spec.Memories)
	return fault.At(err, "policy %q", policy.Namespace+"/"+policy.Name)
}

func rulesOf(spec v1alpha1.RetentionPolicySpec) memory.Retention {
	rules := memory.Retention{DryRun: spec.DryRun}
	if rule := spec.Sessions; rule != nil {
		rules.Sessions = &memory.SessionRule{MaxAge: rule.MaxAge, Filter: memory.RuleFilter(rule.Filter)}
		if rule.MaxPerUser != 0 {
			rules.Sessions.MaxPerUser = new(int(rule.MaxPerUser))
		}
	}
	if rule := spec.Memories; rule != nil {
		rules.Memories = &memory.MemoryRule{MaxAge: rule.MaxAge, Filter: memory.RuleFilter(rule.Filter)}
	}
	if rule := spec.Audit; rule != nil {
		rules.Audit = &memory.AuditRule{MaxAge: rule.MaxAge}
	}
	if rule := spec.Workflows; rule != nil {
		rules.Workflows = &memory.WorkflowRule{MaxAge: rule.MaxAge}
	}
	return rules
}
