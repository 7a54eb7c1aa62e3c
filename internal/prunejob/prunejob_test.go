package prunejob_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/memscope/memscope/internal/prunejob"
)

// The real data plane's answers are tested end to end. These are a proxy's.
func TestAJobOutlastsAProxyThatIsStartingButTrustsNoneOfItsPages(t *testing.T) {
	var calls atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch calls.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = io.WriteString(w, "<h1>Welcome</h1>")
		}
	}))
	defer proxy.Close()

	job := prunejob.Job{URL: proxy.URL, Policy: "shop/nightly", Token: func() (string, error) { return "t", nil }, Patience: time.Hour}
	if _, err := job.Run(t.Context()); calls.Load() != 3 || err == nil || !strings.Contains(err.Error(), "check --url") {
		t.Errorf("after %d calls, got %v; want three calls and an error that points to --url", calls.Load(), err)
	}
}
