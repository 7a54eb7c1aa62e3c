package httpapi

import (
	"cmp"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// replyTimeout starts with the reply, not the request, so that a long prune may still answer.
const replyTimeout = time.Minute

type metrics struct {
	registry *prometheus.Registry
	duration *prometheus.HistogramVec
}

func newMetrics() *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "memscope_http_request_duration_seconds",
			Help:    "How long requests took, by route and status.",
			Buckets: prometheus.ExponentialBuckets(0.001, 3, 11),
		}, []string{"route", "status"}),
	}
	m.registry.MustRegister(m.duration, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// observe gives each request a logger, counts it, and answers a panic with a problem.
// It names a request by its route's pattern, since paths hold callers' ids and are unbounded.
func (m *metrics) observe(log logr.Logger) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			started, recorded := time.Now(), &recorder{ResponseWriter: w}
			r = r.WithContext(logr.NewContext(r.Context(), log))
			w.Header().Set("X-Content-Type-Options", "nosniff")
			defer func() {
				if cause := recover(); cause != nil {
					writeProblem(recorded, problemOf(r.Context(), fmt.Errorf("panic: %v\n%s", cause, debug.Stack())))
				}
				route := "unmatched"
				if pattern := chi.RouteContext(r.Context()).RoutePattern(); pattern != "" && recorded.status != http.StatusMethodNotAllowed {
					route = r.Method + " " + pattern
				}
				status, took := cmp.Or(recorded.status, http.StatusOK), time.Since(started)
				m.duration.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
				log.V(1).Info("request", "route", route, "status", status, "took", took)
			}()
			next.ServeHTTP(recorded, r)
		})
	}
}

type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	// A caller who stops reading must not hold the reply in memory for ever.
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(replyTimeout))
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController through.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
