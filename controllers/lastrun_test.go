package controllers

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/memscope/memscope/api/v1alpha1"
)

func TestWhoSpeaksForTheLastRun(t *testing.T) {
	at := func(second int64) metav1.Time { return metav1.Unix(second, 0) }
	job := func(name string, end batchv1.JobConditionType, from, to int64) batchv1.Job {
		return batchv1.Job{
			ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), CreationTimestamp: at(from)},
			Status:     batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: end, Status: corev1.ConditionTrue, LastTransitionTime: at(to)}}},
		}
	}
	report := func(result v1alpha1.PruneResult, second int64) v1alpha1.RetentionPolicyStatus {
		return v1alpha1.RetentionPolicyStatus{LastRun: &v1alpha1.PruneRun{Result: result, CompletionTime: at(second)}}
	}
	const theReport = ""
	succeeded, failed := []batchv1.Job{job("job", batchv1.JobComplete, 10, 20)}, []batchv1.Job{job("job", batchv1.JobFailed, 10, 20)}

	for name, test := range map[string]struct {
		status v1alpha1.RetentionPolicyStatus
		jobs   []batchv1.Job
		want   string
	}{
		"a report outlives its Job":                      {report(v1alpha1.PruneSucceeded, 15), nil, theReport},
		"a report from the Job's first second is its":    {report(v1alpha1.PruneSucceeded, 10), succeeded, theReport},
		"a report from before the Job is another run's":  {report(v1alpha1.PruneFailed, 9), succeeded, "job"},
		"a reported failure keeps its cause":             {report(v1alpha1.PruneFailed, 15), failed, theReport},
		"a Job that fails after a good report overrules": {report(v1alpha1.PruneSucceeded, 20), failed, "job"},
		"a report after the failure overrules it":        {report(v1alpha1.PruneSucceeded, 21), failed, theReport},
		"a running Job says nothing":                     {report(v1alpha1.PruneSucceeded, 9), []batchv1.Job{job("job", batchv1.JobSuspended, 10, 20)}, theReport},
		"a Job older than the policy says nothing":       {report(v1alpha1.PruneSucceeded, 9), []batchv1.Job{job("job", batchv1.JobFailed, 4, 20)}, theReport},
		"of two Jobs the later to end speaks": {
			v1alpha1.RetentionPolicyStatus{},
			[]batchv1.Job{job("slow", batchv1.JobComplete, 10, 30), job("swift", batchv1.JobFailed, 15, 20)},
			"slow",
		},
		"a Job speaks once, so a report in the second that it ended stands": {
			v1alpha1.RetentionPolicyStatus{LastRun: report(v1alpha1.PruneSucceeded, 20).LastRun, ObservedJobUID: "job"}, failed, theReport,
		},
	} {
		t.Run(name, func(t *testing.T) {
			policy := &v1alpha1.RetentionPolicy{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: at(5)}, Status: test.status}
			observeJobs(policy, test.jobs)
			if got := policy.Status.LastRun.JobName; got != test.want {
				t.Errorf("the last run is from %q, want %q", got, test.want)
			}
		})
	}
}
