package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/localstack"
	"github.com/memscope/memscope/internal/localstack/kube"
	"github.com/memscope/memscope/internal/pause"
)

const (
	// memoryBound is in MiB.
	memoryBound = 300
	// hibernatingPerNamespace is large, so that a cost which grows with the square of a namespace shows.
	hibernatingPerNamespace = 5000
	// summaryWait is longer than a session rests before it is summarised.
	summaryWait = 15 * time.Second
	// quietWindow holds three of the operator's resync periods. It is read in slices that are too short for a log to come and go.
	quietWindow, quietSlice = time.Minute, 5 * time.Second
)

// crowd is a cluster with many scopes, of which few are in use.
type crowd struct {
	*fleet
	stack       *kube.Stack
	operatorURL string
	logs        objectLogs
	// active stay loaded, and idle have an idleAfter. Both hold messages.
	active, idle []*v1alpha1.MemoryScope
	total        int
}

func measureScopes(ctx context.Context, b *bench) (rows []row, _ error) {
	dir, err := b.dir("scopes")
	if err != nil {
		return nil, err
	}
	ports, err := localstack.FreePorts(ctx, 1)
	if err != nil {
		return nil, err
	}
	stack, err := kube.StartStack(ctx, kube.StackOptions{Dir: dir, Env: []string{"MEMSCOPE_METRICS_BIND_ADDRESS=127.0.0.1:" + ports[0]}})
	if err != nil {
		return nil, err
	}
	defer stack.Stop()
	c := &crowd{stack: stack, operatorURL: "http://127.0.0.1:" + ports[0], logs: objectLogs{dir: filepath.Join(dir, "weaviate")}}
	if c.fleet, err = newFleet(stack.Backends); err != nil {
		return nil, err
	}
	defer c.tenants.Close()
	if err := c.populate(ctx, b.size(10_000), b.size(500), b.size(50)); err != nil {
		return nil, err
	}
	for _, take := range []func(context.Context) ([]row, error){c.whileQuiet, c.memory("at its peak"), c.restart, c.wakeUps, c.memory("at its peak after a restart")} {
		taken, err := take(ctx)
		if err != nil {
			return nil, err
		}
		for _, r := range taken {
			r.Measure = count(c.total) + " scopes: " + r.Measure
			rows = append(rows, r)
		}
	}
	return rows, nil
}

func (c *crowd) populate(ctx context.Context, total, active, idle int) (err error) {
	for c.total < total-active-idle {
		n := min(hibernatingPerNamespace, total-active-idle-c.total)
		if _, err := c.add(ctx, fmt.Sprint("hibernating-", c.total), n, v1alpha1.MemoryScopeSpec{State: v1alpha1.StateInactive}); err != nil {
			return err
		}
	}
	if c.active, err = c.add(ctx, "active", active, v1alpha1.MemoryScopeSpec{}); err != nil {
		return err
	}
	if c.idle, err = c.add(ctx, "idle", idle, v1alpha1.MemoryScopeSpec{IdleAfter: "20s"}); err != nil {
		return err
	}
	if err := eachScope(ctx, slices.Concat(c.active, c.idle), appliers, c.fill); err != nil {
		return err
	}
	for _, scope := range c.active {
		if err := c.await(ctx, scope, "to be counted", func() bool { return scope.Status.Size != nil && scope.Status.Size.Messages == messagesPerSession }); err != nil {
			return err
		}
	}
	return eachScope(ctx, c.idle, 1, func(ctx context.Context, scope *v1alpha1.MemoryScope) error { return c.awaitReason(ctx, scope, "Idle") })
}

// add makes a namespace of Ready scopes, with one policy for them all.
func (c *crowd) add(ctx context.Context, namespace string, n int, spec v1alpha1.MemoryScopeSpec) ([]*v1alpha1.MemoryScope, error) {
	scopes, err := c.draft(ctx, namespace, n, spec)
	if err != nil {
		return nil, err
	}
	if err := c.api.Create(ctx, &v1alpha1.RetentionPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "leap-day"},
		Spec:       v1alpha1.RetentionPolicySpec{Selector: &metav1.LabelSelector{}, Schedule: "0 3 29 2 *", Sessions: &v1alpha1.Rule{MaxAge: "30d"}},
	}); err != nil {
		return nil, err
	}
	took, err := c.provision(ctx, scopes, c.apply)
	log.Printf("scopes: %s more in %s", count(n), took.Round(time.Second))
	c.total += n
	return scopes, err
}

// whileQuiet goes by the servers' own counts, from when the last summary is stored.
func (c *crowd) whileQuiet(ctx context.Context) ([]row, error) {
	if bytes, err := c.logs.grown(); err != nil || bytes == 0 {
		return nil, cmp.Or(err, errors.New("no write-ahead log is found just after the writes, so none would show a write later"))
	}
	if err := pollFor(ctx, "the summaries", func(ctx context.Context) (bool, error) {
		err := pause.For(ctx, summaryWait)
		bytes, walkErr := c.logs.grown()
		return bytes == 0, errors.Join(err, walkErr)
	}); err != nil {
		return nil, err
	}
	before, err := c.awaitQuiet(ctx)
	if err != nil {
		return nil, err
	}
	usedBefore, err := c.usage()
	if err != nil {
		return nil, err
	}
	began, logged := time.Now(), int64(0)
	for time.Since(began) < quietWindow {
		err := pause.For(ctx, quietSlice)
		bytes, walkErr := c.logs.grown()
		if err := errors.Join(err, walkErr); err != nil {
			return nil, err
		}
		logged += bytes
	}
	took := time.Since(began)
	used, usageErr := c.usage()
	after, err := c.countWrites(ctx)
	if err := errors.Join(err, usageErr); err != nil {
		return nil, err
	}
	made := after.since(before)
	if len(made.api) > 0 {
		log.Printf("scopes: the quiet cluster made the API writes %v", made.api)
	}
	rows := []row{
		{Measure: "API writes in a quiet minute, leases apart", Ours: made.apiWrites(), Unit: "writes", Target: atMost(0)},
		{Measure: "renewals of leases in that minute, the API server's own included", Ours: made.leases, Unit: "writes"},
		{Measure: "changes to Weaviate's tenants in that minute", Ours: made.raft, Unit: "writes", Target: atMost(0)},
		{Measure: "objects written to Weaviate in that minute", Ours: float64(logged), Unit: "bytes", Target: atMost(0)},
	}
	for i, name := range componentNames() {
		rows = append(rows, row{Measure: name + "'s CPU in that minute", Ours: 100 * (used[i].CPU - usedBefore[i].CPU).Seconds() / took.Seconds(), Unit: "% of a core"})
	}
	return rows, nil
}

func componentNames() [2]string { return [2]string{"the operator", "the data plane"} }

// usage is in the order of componentNames.
func (c *crowd) usage() (used [2]localstack.Usage, err error) {
	operator, dataplane := c.stack.Components()
	if used[0], err = operator.Usage(); err == nil {
		used[1], err = dataplane.Usage()
	}
	return used, err
}

// memory first has both processes scraped, as a cluster would.
func (c *crowd) memory(when string) func(context.Context) ([]row, error) {
	return func(ctx context.Context) (rows []row, _ error) {
		for i, url := range []string{c.operatorURL, c.stack.DataplaneURL} {
			page, err := scrape(ctx, http.DefaultClient, url)
			if err != nil {
				return nil, err
			}
			used, err := c.usage()
			if err != nil {
				return nil, err
			}
			name, series := componentNames()[i], strings.Count(page, "\n")-strings.Count("\n"+page, "\n#")
			log.Printf("scopes: %s has %.0f MiB resident now, and %d series of metrics", name, used[i].Resident, series)
			rows = append(rows, row{Measure: name + "'s resident memory " + when, Ours: used[i].Peak, Unit: "MiB", Target: atMost(memoryBound)})
		}
		return rows, nil
	}
}

var scopePasses = regexp.MustCompile(`(?m)^controller_runtime_reconcile_time_seconds_count\{controller="memoryscope"\} (\S+)$`)

// restart returns once the new operator has been through every scope, and the new data plane through those that are loaded.
func (c *crowd) restart(ctx context.Context) ([]row, error) {
	before, err := c.awaitQuiet(ctx)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := c.stack.Restart(ctx); err != nil {
		return nil, err
	}
	if err := pollFor(ctx, "a pass over every scope", func(ctx context.Context) (bool, error) {
		page, err := scrape(ctx, http.DefaultClient, c.operatorURL)
		found := scopePasses.FindStringSubmatch(page)
		if found == nil {
			return false, err
		}
		passes, err := strconv.ParseFloat(found[1], 64)
		return int(passes) >= c.total, err
	}); err != nil {
		return nil, err
	}
	took := time.Since(began)
	_, dataplane := c.stack.Components()
	if err := awaitRest(ctx, dataplane.Usage); err != nil {
		return nil, err
	}
	after, err := c.countWrites(ctx)
	made := after.since(before)
	log.Printf("scopes: the restart made the API writes %v", made.api)
	// A new leader announces itself with Events, and the stack asks for two tokens.
	maps.DeleteFunc(made.api, func(request string, _ float64) bool {
		return strings.HasSuffix(request, " events") || strings.HasSuffix(request, "/token")
	})
	return []row{
		{Measure: "a restart of both, until every scope is checked", Ours: took.Seconds(), Unit: "s"},
		{Measure: "changes to objects and tenants in that restart", Ours: made.apiWrites() + made.raft, Unit: "writes", Target: atMost(0)},
	}, err
}
