package controllers_test

import (
	"encoding/json"
	"fmt"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/memscope/memscope/api/v1alpha1"
)

// startJob runs a CronJob by hand, and returns the Job with its Pod.
func (n namespace) startJob(cronJob *batchv1.CronJob, name string) (*batchv1.Job, *corev1.Pod) {
	n.t.Helper()
	n.kubectl("create", "job", name, "--from=cronjob/"+cronJob.Name)
	var pods corev1.PodList
	eventually(n.t, func() error {
		err := env.admin.List(n.t.Context(), &pods, client.InNamespace(n.name), client.MatchingLabels{batchv1.JobNameLabel: name})
		return unless(len(pods.Items) > 0, "Job %s has no Pod: %v", name, err)
	})
	return &batchv1.Job{ObjectMeta: n.meta(name)}, &pods.Items[0]
}

// endPod does the kubelet's part, and leaves the rest to the real Job controller.
func (n namespace) endPod(pod *corev1.Pod, phase corev1.PodPhase) {
	n.t.Helper()
	patch := fmt.Appendf(nil, `{"status": {"phase": %q}}`, phase)
	must(n.t, env.admin.Status().Patch(n.t.Context(), pod, client.RawPatch(types.MergePatchType, patch)))
}

// failJob runs a Job that fails at its first attempt.
func (n namespace) failJob(cronJob *batchv1.CronJob, name string) {
	n.t.Helper()
	job, pod := n.startJob(cronJob, name)
	n.patch(job, `{"spec": {"backoffLimit": 0}}`)
	n.endPod(pod, corev1.PodFailed)
}

// reportRun writes a run as the data plane does.
func (n namespace) reportRun(policy *v1alpha1.RetentionPolicy, run v1alpha1.PruneRun) {
	n.t.Helper()
	run.StartTime, run.CompletionTime = metav1.Now(), metav1.Now()
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"lastRun": run}})
	must(n.t, err)
	must(n.t, env.admin.Status().Patch(n.t.Context(), policy, client.RawPatch(types.MergePatchType, patch)))
}

func TestAFailedJobStallsThePolicyUntilARunSucceeds(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	policy, cronJob := ns.readyPolicy("thirty-days")
	ns.reportRun(policy, v1alpha1.PruneRun{Result: v1alpha1.PruneSucceeded, SessionsDeleted: 7})
	ns.failJob(cronJob, "manual")
	mustContain(t, ns.awaitState(policy, isStalled, "PruneFailed"), "logs job/manual")
	ns.awaitEvent(policy, "Warning/PruneFailed")
	if run := policy.Status.LastRun; run.JobName != "manual" || run.SessionsDeleted != 0 {
		t.Errorf("got %+v", run)
	}

	ns.reportRun(policy, v1alpha1.PruneRun{Result: v1alpha1.PruneSucceeded, SessionsDeleted: 3})
	ns.awaitState(policy, isReady, "Scheduled")
	if run := policy.Status.LastRun; run.SessionsDeleted != 3 || run.JobName != "" || run.Message != "" {
		t.Errorf("the new run is mixed with the old: %+v", run)
	}
}

func TestAJobThatNeverReportedIsRecorded(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	policy, cronJob := ns.readyPolicy("thirty-days")
	_, pod := ns.startJob(cronJob, "manual")
	ns.endPod(pod, corev1.PodSucceeded)
	ns.await(policy, func() error { return unless(policy.Status.LastRun != nil, "no run yet") })
	if run := policy.Status.LastRun; run.Result != v1alpha1.PruneSucceeded || run.JobName != "manual" || run.CompletionTime.IsZero() {
		t.Errorf("got %+v", run)
	}
}

func TestAReportedFailureShowsItsCause(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	policy, _ := ns.readyPolicy("thirty-days")
	ns.reportRun(policy, v1alpha1.PruneRun{Result: v1alpha1.PruneFailed, Message: "the store is read-only"})
	mustContain(t, ns.awaitState(policy, isStalled, "PruneFailed"), "the store is read-only")
}

func TestTheOperatorNeverOverwritesANewerReport(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	policy, _ := ns.readyPolicy("thirty-days")
	// Each report flips the conditions, so the operator's writes race with the next report.
	results := []v1alpha1.PruneResult{v1alpha1.PruneSucceeded, v1alpha1.PruneFailed}
	for i := range int64(30) {
		ns.reportRun(policy, v1alpha1.PruneRun{Result: results[i%2], SessionsDeleted: i, Message: fmt.Sprint("run ", i)})
		if ns.get(policy); policy.Status.LastRun.SessionsDeleted != i {
			t.Fatalf("report %d was replaced by %+v", i, policy.Status.LastRun)
		}
	}
	eventually(t, func() error {
		message := ns.awaitState(policy, isStalled, "PruneFailed")
		return unless(message == "the last run failed: run 29", "got %s", message)
	})
}
