package controllers

import (
	"cmp"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/memscope/memscope/api/v1alpha1"
)

// observeJobs brings a policy's last run up to date with its Jobs. The data
// plane reports each run that reaches it, with counts and causes. A Job speaks
// only for a run that never got there, or that failed afterwards.
func observeJobs(policy *v1alpha1.RetentionPolicy, jobs []batchv1.Job) {
	finished := slices.DeleteFunc(slices.Clone(jobs), func(job batchv1.Job) bool {
		// An older Job is left over from a deleted policy of the same name.
		return finishedRun(&job) == nil || job.CreationTimestamp.Before(&policy.CreationTimestamp)
	})
	if len(finished) == 0 {
		return
	}
	newest := slices.MaxFunc(finished, func(a, b batchv1.Job) int {
		return cmp.Or(finishedRun(&a).CompletionTime.Compare(finishedRun(&b).CompletionTime.Time), cmp.Compare(a.Name, b.Name))
	})
	// Times are whole seconds, too coarse to keep a Job from overruling a report that followed it.
	if string(newest.UID) == policy.Status.ObservedJobUID {
		return
	}
	policy.Status.ObservedJobUID = string(newest.UID)
	if run := finishedRun(&newest); supersedes(run, policy.Status.LastRun) {
		run.DryRun = policy.Spec.DryRun
		policy.Status.LastRun = run
	}
}

// supersedes reports whether a Job's run says something that the recorded run does not.
func supersedes(job, recorded *v1alpha1.PruneRun) bool {
	switch {
	case recorded == nil:
		return true
	case job.CompletionTime.Before(&recorded.CompletionTime):
		return false
	case recorded.CompletionTime.Before(&job.StartTime), recorded.JobName != "":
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
