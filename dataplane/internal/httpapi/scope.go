package httpapi

import (
	"context"
	"net/http"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/service"
)

// scopeRoutes are those that reach across a whole scope.
func (s *server) scopeRoutes() {
	handle(s, recallRecords, route{method: http.MethodPost, path: "recall", id: "recall", summary: "Search messages and memories"})
	handle(s, prune, route{method: http.MethodPost, path: "prune", id: "prune", summary: "Delete what is older than an age", unbounded: true})
	handle(s, getStats, route{method: http.MethodGet, path: "stats", id: "getStats", summary: "Count what the scope holds"})
}

type recallInput struct {
	Named
	Body recall.Query
}

type resultList struct {
	Results []recall.Result `json:"results" nullable:"false"`
}

func recallRecords(ctx context.Context, scope *service.Scope, in *recallInput) (*reply[resultList], error) {
	results, err := scope.Recall(ctx, in.Body)
	return replyWith(resultList{Results: results}, err)
}

type pruneInput struct {
	Named
	Body memory.Retention
}

func prune(ctx context.Context, scope *service.Scope, in *pruneInput) (*reply[memory.Pruned], error) {
	return replyWith(scope.Prune(ctx, in.Body))
}

func getStats(ctx context.Context, scope *service.Scope, _ *Named) (*reply[service.Stats], error) {
	return replyWith(scope.Stats(ctx))
}
