package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/retention"
)

func TestAPolicyGetsACronJobThatHoldsOnlyItsOwnToken(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	policy, cronJob := ns.readyPolicy("thirty-days")
	spec := cronJob.Spec
	if *spec.TimeZone != "UTC" || spec.ConcurrencyPolicy != batchv1.ForbidConcurrent || spec.JobTemplate.Spec.ActiveDeadlineSeconds == nil {
		t.Errorf("want UTC, no overlap and a deadline, got %+v", spec)
	}

	// The namespace enforces the restricted level, so a Pod that exists has passed it.
	_, pod := ns.startJob(cronJob, "manual")
	container := pod.Spec.Containers[0]
	want := []string{
		"memscope", "prune", "--url=http://dataplane.example:8080", "--policy=" + ns.name + "/thirty-days",
		"--token-file=/var/run/secrets/memscope.dev/token",
	}
	if diff := cmp.Diff(want, append(container.Command, container.Args...)); diff != "" {
		t.Error(diff)
	}
	if container.Image != env.options.Image || container.Resources.Requests.Cpu().IsZero() || container.Resources.Requests.Memory().IsZero() {
		t.Errorf("want the configured image and requests, got %+v", container)
	}
	token := pod.Spec.Volumes[0].Projected.Sources[0].ServiceAccountToken
	if len(pod.Spec.Volumes) != 1 || len(container.Env) > 0 || token.Audience != "memscope" ||
		container.VolumeMounts[0].MountPath+"/"+token.Path != "/var/run/secrets/memscope.dev/token" {
		t.Errorf("want one credential, for the data plane, got %+v", pod.Spec)
	}
	if pod.Spec.ServiceAccountName != retention.ServiceAccountName(policy.Name) {
		t.Errorf("the Pod runs as %q, whom the data plane would refuse", pod.Spec.ServiceAccountName)
	}
	if pod.Labels["sidecar.istio.io/inject"] != "false" || pod.Annotations["linkerd.io/inject"] != "disabled" {
		t.Errorf("the install's labels and annotations are missing: %+v", pod.ObjectMeta)
	}
}

func TestTheCronJobFollowsThePolicy(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	policy, cronJob := ns.readyPolicy("thirty-days")
	ns.patch(policy, `{"spec": {"schedule": "@weekly", "timeZone": "Europe/Berlin", "suspend": true}}`)
	ns.awaitState(policy, isReady, "Suspended")
	if ns.get(cronJob); cronJob.Spec.Schedule != "@weekly" || *cronJob.Spec.TimeZone != "Europe/Berlin" || !*cronJob.Spec.Suspend {
		t.Errorf("got %+v", cronJob.Spec)
	}

	ns.delete(policy, client.PropagationPolicy(metav1.DeletePropagationForeground))
	ns.awaitGone(policy)
	ns.awaitGone(cronJob)
	ns.awaitGone(&corev1.ServiceAccount{ObjectMeta: ns.meta(retention.ServiceAccountName(policy.Name))})
}

func TestEditsAndDeletionsOfThePolicysChildrenAreUndone(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	policy, cronJob := ns.readyPolicy("thirty-days")
	want := cronJob.Spec.DeepCopy()
	repaired := func() error { return unless(cmp.Equal(*want, cronJob.Spec), "%s", cmp.Diff(*want, cronJob.Spec)) }

	for _, edit := range []string{
		`{"spec": {"schedule": "0 0 1 1 *", "suspend": true}}`,
		`{"spec": {"jobTemplate": {"spec": {"template": {"spec": {"nodeSelector": {"added": "field"}}}}}}}`,
		`{"metadata": {"labels": null}, "spec": {"concurrencyPolicy": "Allow"}}`,
	} {
		ns.patch(cronJob, edit)
		ns.await(cronJob, repaired)
	}

	for _, child := range []client.Object{cronJob, &corev1.ServiceAccount{ObjectMeta: ns.meta(retention.ServiceAccountName(policy.Name))}} {
		ns.get(child)
		uid := child.GetUID()
		ns.delete(child)
		ns.await(child, func() error { return unless(child.GetUID() != uid, "%T was not made again", child) })
	}
}

func TestSomebodyElsesCronJobOrServiceAccountIsLeftAlone(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	name := retention.CronJobName("thirty-days")
	ns.newScope("support", v1alpha1.MemoryScopeSpec{})
	ns.kubectl("create", "serviceaccount", name)
	ns.kubectl("create", "cronjob", name, "--image=theirs", "--schedule=0 0 29 2 *")
	policy := ns.newPolicy("thirty-days")

	mustContain(t, ns.awaitState(policy, isStalled, "NameTaken"), "ServiceAccount", name)
	ns.kubectl("delete", "serviceaccount", name)
	eventually(t, func() error {
		message := ns.awaitState(policy, isStalled, "NameTaken")
		return unless(strings.Contains(message, "CronJob"), "got %s", message)
	})
	ns.patch(policy, `{"spec": {"schedule": "never"}}`)
	ns.awaitState(policy, isStalled, "InvalidSchedule")

	theirs := &batchv1.CronJob{ObjectMeta: ns.meta(name)}
	if ns.get(theirs); theirs.Generation != 1 || len(theirs.OwnerReferences) > 0 {
		t.Errorf("the CronJob was taken over: %+v", theirs)
	}
}

func TestAnInvalidPolicyStallsWithTheCauseAndStopsRunning(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	policy, cronJob := ns.readyPolicy("thirty-days")
	for _, test := range []struct{ spec, reason, cause string }{
		{`{"schedule": "0 0 3 * * *"}`, "InvalidSchedule", "expected exactly 5 fields"},
		{`{"schedule": "0 0 31 2 *"}`, "InvalidSchedule", "never fires"},
		{`{"timeZone": "Local"}`, "InvalidSchedule", `timeZone "Local"`},
		{`{"scopeRefs": null, "selector": {"matchExpressions": [{"key": "tier", "operator": "Like"}]}}`, "InvalidSelector", "Like"},
	} {
		ns.patch(policy, `{"spec": `+test.spec+`}`)
		mustContain(t, ns.awaitState(policy, isStalled, test.reason), test.cause)
		ns.await(cronJob, func() error { return unless(*cronJob.Spec.Suspend, "the CronJob still runs") })

		ns.patch(policy, `{"spec": {"schedule": "0 3 29 2 *", "timeZone": "UTC", "scopeRefs": [{"name": "support"}], "selector": null}}`)
		ns.awaitState(policy, isReady, "Scheduled")
		ns.await(cronJob, func() error { return unless(!*cronJob.Spec.Suspend, "the CronJob is still suspended") })
	}
}

func TestSchedulesAreRefusedAsTheAPIServerRefusesThem(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	_, template := ns.readyPolicy("thirty-days")
	schedules := []string{
		"0 3 * * *", " 0 3 * * * ", "*/15 1-5 ? JAN mon", "@daily", "@every 90m", "@every", "@reboot",
		"0 0 3 * * *", "0 3 * * 7", "60 3 * * *", "*/0 * * * *", "0 3 L * *", "TZ=UTC", "CRON_TZ=UTC 0 3 * * *",
	}
	zones := []string{"UTC", "Europe/Berlin", "Etc/GMT+1", "America/Port-au-Prince", "Local", "local", "./UTC", "Europe//Berlin", "Mars/Olympus", "+01:00"}
	check := func(schedule, zone string) {
		cronJob := &batchv1.CronJob{ObjectMeta: ns.meta("probe"), Spec: *template.Spec.DeepCopy()}
		cronJob.Spec.Schedule, cronJob.Spec.TimeZone = schedule, &zone
		theirs := env.admin.Create(t.Context(), cronJob, client.DryRunAll)
		if _, ours := retention.ParseSchedule(schedule, zone); (ours == nil) != (theirs == nil) {
			t.Errorf("%q in %q: we say %v, and the API server says %v", schedule, zone, ours, theirs)
		}
	}
	for _, schedule := range schedules {
		check(schedule, "UTC")
	}
	for _, zone := range zones {
		check("0 3 * * *", zone)
	}
}

func TestAPolicyMayArriveBeforeItsScope(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	newNamespace(t).readyScope("support", v1alpha1.DeletionPolicyRetain)
	policy := ns.newPolicy("thirty-days")
	mustContain(t, ns.awaitState(policy, isReconciling, "ScopeNotFound"), "support")

	scope := ns.newScope("support", v1alpha1.MemoryScopeSpec{})
	ns.awaitState(policy, isReady, "Scheduled")
	ns.delete(scope)
	ns.awaitState(policy, isReconciling, "ScopeNotFound")
}

func TestASelectorFollowsLabels(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	scope := ns.readyScope("support", v1alpha1.DeletionPolicyRetain)
	policy := ns.newPolicy("thirty-days", func(spec *v1alpha1.RetentionPolicySpec) {
		spec.ScopeRefs, spec.Selector = nil, &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "free"}}
	})
	ns.awaitState(policy, isReady, "NoScopeSelected")
	ns.patch(scope, `{"metadata": {"labels": {"tier": "free"}}}`)
	mustContain(t, ns.awaitState(policy, isReady, "Scheduled"), "support")
}

func TestTheLongestNamesWorkAndStayApart(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	var refs []v1alpha1.ScopeReference
	for i := range 5 {
		// Wherever a name is cut, the cut falls on a dot in one of the two spellings.
		stem := []string{strings.Repeat("a.", 126), "a" + strings.Repeat("a.", 125) + "a"}[i%2]
		name := fmt.Sprint(stem, i)
		refs = append(refs, v1alpha1.ScopeReference{Name: name})
		scope := ns.readyScope(name, v1alpha1.DeletionPolicyDelete)
		ns.awaitEvent(scope, "Normal/Provisioned")
	}
	for _, ref := range refs[:3] {
		policy := ns.newPolicy(ref.Name, func(spec *v1alpha1.RetentionPolicySpec) { spec.ScopeRefs = refs })
		ns.awaitState(policy, isReady, "Scheduled")
		ns.awaitEvent(policy, "Normal/Scheduled") // Its message names more than an Event can hold.

		// The CronJob controller names a Job with 11 more characters at most.
		ns.startJob(&batchv1.CronJob{ObjectMeta: ns.meta(policy.Status.CronJobName)}, policy.Status.CronJobName+"-1234567890")
	}
}
