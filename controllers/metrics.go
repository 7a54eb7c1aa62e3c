package controllers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/retention"
)

const (
	// maxNamed bounds the series that name an object, for each fault. An outage makes every scope not Ready.
	maxNamed = 100
	// reasonPending stands for the reason of an object that has no Ready condition yet.
	reasonPending = "Pending"
	scrapeTimeout = 5 * time.Second
)

// metricsServer serves a registry of this run's own beside controller-runtime's, which is one for the whole process.
func metricsServer(address string, own prometheus.Gatherer) metricsserver.Options {
	both := promhttp.HandlerFor(prometheus.Gatherers{metrics.Registry, own}, promhttp.HandlerOpts{})
	return metricsserver.Options{
		BindAddress: address,
		FilterProvider: func(*rest.Config, *http.Client) (metricsserver.Filter, error) {
			return func(logr.Logger, http.Handler) (http.Handler, error) { return both, nil }, nil
		},
	}
}

// collector reads the cache at each scrape, so no series outlives its object.
type collector struct {
	cache   client.Reader
	elected <-chan struct{}
	now     func() time.Time

	leading, scopes, policies, unnamed *prometheus.Desc
	notReady, overdue, failed          *prometheus.Desc
}

func newCollector(cache client.Reader, elected <-chan struct{}, now func() time.Time) *collector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	// A scrape adds namespace for the operator's own.
	const namespace, name = "object_namespace", "object_name"
	return &collector{
		cache: cache, elected: elected, now: now,
		leading:  describe("memscope_operator_leading", "1 on the replica that reconciles, which alone reports on objects."),
		scopes:   describe("memscope_scopes", "MemoryScopes, by their Ready condition.", "ready", "reason"),
		policies: describe("memscope_policies", "RetentionPolicies, by their Ready condition.", "ready", "reason"),
		notReady: describe("memscope_not_ready_seconds", "How long an object has not been Ready.", namespace, name, "kind", "reason"),
		overdue:  describe("memscope_prune_overdue_seconds", "How long ago a run fell due that has not ended.", namespace, name),
		failed:   describe("memscope_prune_failed", "1 for a policy whose last run failed.", namespace, name),
		unnamed:  describe("memscope_unnamed_objects", "The objects at fault that are left out, to bound the series.", "fault"),
	}
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.leading, c.scopes, c.policies, c.notReady, c.overdue, c.failed, c.unnamed} {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	select {
	case <-c.elected:
		gauge(c.leading, 1)
	default:
		gauge(c.leading, 0)
		return
	}
	s, err := c.survey()
	if err != nil {
		out <- prometheus.NewInvalidMetric(c.scopes, err)
		return
	}
	for state, count := range s.counts {
		gauge(map[string]*prometheus.Desc{scopeKind: c.scopes, policyKind: c.policies}[state.kind], float64(count), strconv.FormatBool(state.ready), state.reason)
	}
	name := func(fault string, desc *prometheus.Desc, all []faulty) {
		named := worstOfEachNamespace(all)
		for _, object := range named {
			gauge(desc, object.value, object.labels...)
		}
		gauge(c.unnamed, float64(len(all)-len(named)), fault)
	}
	name("not_ready", c.notReady, s.notReady)
	name("overdue", c.overdue, s.overdue)
	name("failed", c.failed, s.failed)
}

// survey is what the objects' statuses say at one moment.
type survey struct {
	now                       time.Time
	counts                    map[readiness]int
	notReady, overdue, failed []faulty
}

type readiness struct {
	kind, reason string
	ready        bool
}

// faulty is one object's series. Its first label is the namespace.
type faulty struct {
	value  float64
	labels []string
}

func (c *collector) survey() (*survey, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	var (
		scopes   v1alpha1.MemoryScopeList
		policies v1alpha1.RetentionPolicyList
	)
	if err := errors.Join(c.cache.List(ctx, &scopes, client.UnsafeDisableDeepCopy), c.cache.List(ctx, &policies, client.UnsafeDisableDeepCopy)); err != nil {
		return nil, err
	}
	s := &survey{now: c.now(), counts: map[readiness]int{}}
	for i := range scopes.Items {
		s.addReadiness(scopeKind, &scopes.Items[i], scopes.Items[i].Status.Conditions)
	}
	for i := range policies.Items {
		s.addReadiness(policyKind, &policies.Items[i], policies.Items[i].Status.Conditions)
		s.addRuns(&policies.Items[i])
	}
	return s, nil
}

func (s *survey) addReadiness(kind string, object metav1.Object, conditions []metav1.Condition) {
	condition := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
	if condition == nil {
		condition = &metav1.Condition{Reason: reasonPending, LastTransitionTime: object.GetCreationTimestamp()}
	}
	state := readiness{kind: kind, reason: condition.Reason, ready: condition.Status == metav1.ConditionTrue}
	s.counts[state]++
	if !state.ready && state.reason != reasonSuspended {
		since := s.now.Sub(condition.LastTransitionTime.Time)
		s.notReady = append(s.notReady, faulty{max(0, since.Seconds()), []string{object.GetNamespace(), object.GetName(), kind, state.reason}})
	}
}

func (s *survey) addRuns(policy *v1alpha1.RetentionPolicy) {
	if policy.Spec.Suspend {
		return
	}
	labels := []string{policy.Namespace, policy.Name}
	if run := policy.Status.LastRun; run != nil && run.Result == v1alpha1.PruneFailed {
		s.failed = append(s.failed, faulty{1, labels})
	}
	if due, overdue := retention.Overdue(policy, s.now); overdue {
		s.overdue = append(s.overdue, faulty{s.now.Sub(due).Seconds(), labels})
	}
}

// worstOfEachNamespace picks up to maxNamed: each namespace's worst, then each one's second worst, and so on.
// So one team's many faults hide no other's few.
func worstOfEachNamespace(all []faulty) []faulty {
	slices.SortFunc(all, func(a, b faulty) int {
		return cmp.Or(cmp.Compare(b.value, a.value), slices.Compare(a.labels, b.labels))
	})
	var rounds [][]faulty
	seen := map[string]int{}
	for _, object := range all {
		round := seen[object.labels[0]]
		if seen[object.labels[0]]++; round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], object)
	}
	return slices.Concat(rounds...)[:min(len(all), maxNamed)]
}
