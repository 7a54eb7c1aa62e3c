package observe

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/memscope/memscope/dataplane/internal/admission"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// storeMetrics has those of each operation.
type storeMetrics struct{ put, get, list, search, count, tally, delete, purge storeOperation }

type storeOperation struct {
	span     string
	duration prometheus.Observer
	failures prometheus.Counter
}

func newStoreMetrics(metrics promauto.Factory) *storeMetrics {
	duration := metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "memscope_store_call_duration_seconds", Help: "How long calls to the store took.", Buckets: buckets(),
	}, []string{"operation"})
	failures := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "memscope_store_errors_total", Help: "Calls to the store that failed.",
	}, []string{"operation"})
	of := func(name string) storeOperation {
		return storeOperation{"store " + name, duration.WithLabelValues(name), failures.WithLabelValues(name)}
	}
	return &storeMetrics{
		put: of("put"), get: of("get"), list: of("list"), search: of("search"),
		count: of("count"), tally: of("tally"), delete: of("delete"), purge: of("purge"),
	}
}

// run observes one call.
func (o storeOperation) run(ctx context.Context, call func(context.Context) error) error {
	ctx, span := startSpan(ctx, o.span)
	defer end(span)
	started := time.Now()
	err := call(ctx)
	o.duration.Observe(time.Since(started).Seconds())
	if failed(ctx, err) && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, admission.ErrFull) {
		o.failures.Inc()
		MarkFailed(span, err)
	}
	return err
}

func answer[In, Out any](ctx context.Context, o storeOperation, call func(context.Context, In) (Out, error), in In) (out Out, err error) {
	err = o.run(ctx, func(ctx context.Context) (err error) {
		out, err = call(ctx, in)
		return err
	})
	return out, err
}

// observedStore also keeps what Put and Search were given out of their errors. No other call is given any text.
type observedStore struct {
	records store.Store
	metrics *storeMetrics
}

func (s observedStore) Put(ctx context.Context, write store.Write) error {
	err := s.metrics.put.run(ctx, func(ctx context.Context) error { return s.records.Put(ctx, write) })
	if err != nil {
		return withoutEcho(err, textsOf(write))
	}
	return nil
}

func (s observedStore) Search(ctx context.Context, search store.Search) ([]store.Entry, error) {
	entries, err := answer(ctx, s.metrics.search, s.records.Search, search)
	if err != nil {
		return nil, withoutEcho(err, search.Terms)
	}
	return entries, nil
}

// SearchCost is a count, of all records.
func (s observedStore) SearchCost(ctx context.Context) (cost int, err error) {
	err = s.metrics.count.run(ctx, func(ctx context.Context) (err error) {
		cost, err = s.records.SearchCost(ctx)
		return err
	})
	return cost, err
}

func (s observedStore) Get(ctx context.Context, ref store.Ref) (store.Entry, error) {
	return answer(ctx, s.metrics.get, s.records.Get, ref)
}

func (s observedStore) List(ctx context.Context, query store.Query) (store.Page, error) {
	return answer(ctx, s.metrics.list, s.records.List, query)
}

func (s observedStore) Count(ctx context.Context, filter store.Filter) (int64, error) {
	return answer(ctx, s.metrics.count, s.records.Count, filter)
}

func (s observedStore) Tally(ctx context.Context, filter store.Filter) (memory.Tally, error) {
	return answer(ctx, s.metrics.tally, s.records.Tally, filter)
}

func (s observedStore) Delete(ctx context.Context, filter store.Filter) (int64, error) {
	return answer(ctx, s.metrics.delete, s.records.Delete, filter)
}

func (s observedStore) Purge(ctx context.Context) error {
	return s.metrics.purge.run(ctx, s.records.Purge)
}
