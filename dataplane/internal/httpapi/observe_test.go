package httpapi_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/admission"
	"github.com/memscope/memscope/dataplane/internal/embed/local"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/httpapi"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/observe"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/standalone"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/logging"
)

// watchedAPI keeps its log, and has a store whose writes and searches can be made to fail.
type watchedAPI struct {
	api
	standalone.Storage
	log bytes.Buffer
	// fail is given what the store was sent.
	fail func(sent string) error
}

func newWatchedAPI(t testing.TB, traces trace.TracerProvider) *watchedAPI {
	folder, err := standalone.OpenFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = folder.Close() })
	w, registry := &watchedAPI{Storage: folder}, prometheus.NewRegistry()
	models, _ := scopes.NewModels(scopes.Install{}, local.Options{})
	opener := &scopes.Opener{Models: models}
	opener.Observe(registry)
	directory, err := standalone.Open(t.Context(), standalone.Options{Storage: w, Opener: opener})
	if err != nil {
		t.Fatal(err)
	}
	log, _ := logging.New(&w.log, "text", true)
	w.Handler = httpapi.New(httpapi.Options{Directory: directory, Log: log, Metrics: registry, Traces: traces})
	return w
}

func (w *watchedAPI) Open(ctx context.Context, scope *v1alpha1.MemoryScope) (store.Store, error) {
	records, err := w.Storage.Open(ctx, scope)
	return failingStore{records, w}, err
}

type failingStore struct {
	store.Store
	api *watchedAPI
}

func (f failingStore) Put(ctx context.Context, write store.Write) error {
	if f.api.fail == nil || !slices.ContainsFunc(write.Records, func(record store.Record) bool { return len(record.Terms) > 0 }) {
		return f.Store.Put(ctx, write)
	}
	var sent []any
	for _, record := range write.Records {
		sent = append(sent, record.Terms, string(record.Body), strings.ReplaceAll(string(record.Body), `\n`, "\n"))
	}
	return f.api.fail(fmt.Sprint(sent))
}

// SearchCost has every recall search.
func (failingStore) SearchCost(context.Context) (int, error) { return 0, nil }

func (f failingStore) Search(ctx context.Context, search store.Search) ([]store.Entry, error) {
	if f.api.fail == nil {
		return f.Store.Search(ctx, search)
	}
	return nil, f.api.fail(fmt.Sprint(search.Terms))
}

func TestWhatAStrangerSendsToThePortStaysOutOfTheLog(t *testing.T) {
	var out bytes.Buffer
	log, _ := logging.New(&out, "text", false)
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.EnableHTTP2, server.Config.ErrorLog = true, logging.Standard(log)
	server.StartTLS()
	dialer := tls.Dialer{Config: server.Client().Transport.(*http.Transport).TLSClientConfig}
	dialer.Config.NextProtos = []string{"h2"}
	connection, err := dialer.DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(connection, `A "zebra" where HTTP/2's greeting belongs`+"\r\n\r\n")
	_, _ = io.Copy(io.Discard, connection)
	_ = connection.Close()
	if server.Close(); !strings.Contains(out.String(), "bogus greeting") || strings.Contains(out.String(), "zebra") {
		t.Errorf("the log is %s", &out)
	}
}

func expectIn(t *testing.T, what, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %s: %.3000s", what, want, text)
		}
	}
}

func TestNoCallerCanAddALabelsValue(t *testing.T) {
	w := newWatchedAPI(t, nil)
	for _, method := range []string{"ZEBRA", "get", http.MethodTrace, http.MethodOptions, http.MethodHead, http.MethodConnect + "S", http.MethodGet} {
		for _, path := range []string{
			"/zebra", "/metrics/zebra", "/openapi.json?zebra", "/v1/scopes/zebra/zebra/stats", "/v1/policies/zebra/zebra/run",
			base + "zebra", base + "sessions/zebra?user_id=zebra", base + "sessions/zebra/", base + "sessions/%ff%2Fzebra",
		} {
			w.send(t, method, path, nil)
		}
	}
	page := w.call(t, "GET /metrics", "").Body.String()
	var routes []string
	for _, found := range regexp.MustCompile(`route="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		routes = append(routes, found[1])
	}
	slices.Sort(routes)
	want := []string{"GET /openapi.json", "GET /v1/scopes/{namespace}/{name}/sessions/{id}", "GET /v1/scopes/{namespace}/{name}/stats", "unmatched"}
	if routes = slices.Compact(routes); !slices.Equal(routes, want) {
		t.Errorf("the routes are %q; want %q", routes, want)
	}
	if named := regexp.MustCompile(`(?i).*="[^"]*(zebra|default).*`).FindString(page); named != "" {
		t.Errorf("a label has a caller's text or a scope's name: %s", named)
	}
}

func TestEachWorkflowThatEndsIsCountedOnce(t *testing.T) {
	w := newWatchedAPI(t, nil)
	w.send(t, http.MethodDelete, base+"users/ann", nil)
	w.send(t, http.MethodDelete, base+"users/bob", nil)
	const series = `memscope_workflows_ended_total{status="%s",type="` + memory.TypeErase + `"} %d` + "\n"
	expectIn(t, "the metrics", w.call(t, "GET /metrics", "").Body.String(), fmt.Sprintf(series, "completed", 2), fmt.Sprintf(series, "failed", 0))
}

func TestAFailureIsLoggedWithItsRouteScopeAndTraceAndNoText(t *testing.T) {
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	for name, test := range map[string]struct {
		fail   func(sent string) error
		logged string
	}{
		"an outage that quotes the call": {
			func(sent string) error {
				return fault.Wrap(fmt.Errorf("the proxy refused %q", sent), fault.Unavailable, "the store is unavailable")
			},
			"the store is unavailable: the proxy refused",
		},
		"a bare error that quotes it": {func(sent string) error { return fmt.Errorf("syntax error near %s", sent) }, "syntax error near"},
		"a panic that quotes it":      {func(sent string) error { panic(sent) }, "panic with a string"},
		"a panic of the runtime's":    {func(sent string) error { return []error{}[len(sent)] }, "index out of range"},
	} {
		t.Run(name, func(t *testing.T) {
			spans := tracetest.NewInMemoryExporter()
			w := newWatchedAPI(t, sdk.NewTracerProvider(sdk.WithSyncer(spans)))
			w.fail = test.fail
			for route, body := range map[string]string{
				"memories": `{"memories": [{"id": "zebra-id", "text": "Zebras\nzebrawood 斑马 ` + strings.Repeat("zebrafish ", 200) + `"}]}`,
				"recall":   `{"query": "zebras 斑马"}`,
			} {
				w.log.Reset()
				if reply := w.call(t, "POST "+route, body, "Traceparent", "00-"+traceID+"-b7ad6b7169203331-01"); reply.Code < 500 {
					t.Fatalf("%s: got %d %s", route, reply.Code, reply.Body)
				}
				line, _, _ := strings.Cut(w.log.String(), "\n")
				expectIn(t, "the log", line, "request failed", test.logged,
					`route="POST /v1/scopes/{namespace}/{name}/`+route, "scope=default/default", "trace_id="+traceID)
				all := spans.GetSpans()
				if seen := w.log.String() + fmt.Sprintf("%+v", all); regexp.MustCompile(`(?i)zeb|斑|\(\{?0x`).MatchString(seen) {
					t.Errorf("%s: the text is in the log or a span: %.3000s", route, seen)
				}
				if request := all[len(all)-1]; request.Status.Code.String() != "Error" {
					t.Errorf("the span %s has the status %v", request.Name, request.Status)
				}
			}
		})
	}
}

func TestAStoresFailureCountsAndNeitherLackOfRoomNorACallerWhoLeftDoes(t *testing.T) {
	w := newWatchedAPI(t, nil)
	w.call(t, "GET memories/absent", "")
	w.fail = func(string) error { return fault.New(fault.Unavailable, "the store is unavailable") }
	w.call(t, "POST recall", `{"query": "tea"}`)
	w.fail = func(string) error { return fault.Wrap(admission.ErrFull, fault.Unavailable, "no room for the page") }
	w.call(t, "POST recall", `{"query": "tea"}`)
	ctx, leave := context.WithCancel(t.Context())
	w.fail = func(string) error { leave(); return ctx.Err() }
	w.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, base+"recall", strings.NewReader(`{"query": "tea"}`)))

	expectIn(t, "/metrics", w.call(t, "GET /metrics", "").Body.String(), `recall",status="503"} 2`, `recall",status="499"} 1`,
		`memscope_store_call_duration_seconds_count{operation="search"} 3`,
		`memscope_store_errors_total{operation="search"} 1`, `memscope_store_errors_total{operation="get"} 0`)
}

type emptyStore struct{ store.Store }

func (emptyStore) Count(context.Context, store.Filter) (int64, error) { return 0, nil }

func BenchmarkObservingAStoreCall(b *testing.B) {
	records := observe.New(prometheus.NewRegistry(), nil).Watch(service.Settings{Store: emptyStore{}}).Store
	traced, _ := sdk.NewTracerProvider().Tracer("").Start(b.Context(), "")
	for name, ctx := range map[string]context.Context{"untraced": b.Context(), "traced": traced} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = records.Count(ctx, store.Filter{})
			}
		})
	}
}
