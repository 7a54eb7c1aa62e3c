package controllers

import (
	"cmp"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/memscope/memscope/api/v1alpha1"
)

// lastRun returns the run that a policy's status should show. The data plane
// reports each run that reaches it, with counts and causes. A Job speaks only
// for a run that never got there, or that failed afterwards.
func lastRun(policy *v1alpha1.RetentionPolicy, jobs []batchv1.Job) *v1alpha1.PruneRun {
	var runs []*v1alpha1.PruneRun
	for i := range jobs {
		// An older Job is left over from a deleted policy of the same name.
		if run := finishedRun(&jobs[i]); run != nil && !jobs[i].CreationTimestamp.Before(&policy.CreationTimestamp) {
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 {
		return policy.Status.LastRun
	}
	newest := slices.MaxFunc(runs, func(a, b *v1alpha1.PruneRun) int {
		return cmp.Or(a.CompletionTime.Compare(b.CompletionTime.Time), cmp.Compare(a.JobName, b.JobName))
	})
	if !supersedes(newest, policy.Status.LastRun) {
		return policy.Status.LastRun
	}
	newest.DryRun = policy.Spec.DryRun
	return newest
}

// supersedes reports whether a Job's run says something that the recorded run does not.
func supersedes(job, recorded *v1alpha1.PruneRun) bool {
	switch {
	case recorded == nil:
		return true
	case !recorded.CompletionTime.Before(&job.CompletionTime):
		return false
	case recorded.CompletionTime.Before(&job.StartTime), recorded.JobName != "" && recorded.JobName != job.JobName:
		return true // The record is of an earlier run.
	}
	return job.Result == v1alpha1.PruneFailed && recorded.Result != v1alpha1.PruneFailed
}

// finishedRun is what a Job tells of its run, or nil while it is running.
func finishedRun(job *batchv1.Job) *v1alpha1.PruneRun {
	for _, condition := range job.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		run := &v1alpha1.PruneRun{
			JobName:        job.Name,
			StartTime:      *cmp.Or(job.Status.StartTime, &job.CreationTimestamp),
			CompletionTime: condition.LastTransitionTime,
		}
		switch condition.Type {
		case batchv1.JobComplete:
			run.Result = v1alpha1.PruneSucceeded
			run.Message = "the Job succeeded, but its counts were not reported"
			return run
		case batchv1.JobFailed:
			run.Result = v1alpha1.PruneFailed
			run.Message = fmt.Sprintf("%s: see `kubectl -n %s logs job/%s`", cmp.Or(condition.Message, condition.Reason, "the Job failed"), job.Namespace, job.Name)
			return run
		}
	}
	return nil
}
