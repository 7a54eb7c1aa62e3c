package hub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func content() string { return strings.Repeat("weights ", 250_000) }

func model() Model {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(content())))
	return Model{Repo: "acme/tiny", Revision: "abc", Files: []File{{Name: "w.bin", Size: 2_000_000, SHA256: sum, Blob: "etag"}}}
}

func whole(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content()) }

// mirror returns a client with an empty cache, and the number of requests that it has made.
func mirror(t *testing.T, path string, handler http.HandlerFunc) (Client, *atomic.Int32) {
	t.Helper()
	var requests atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return Client{Cache: t.TempDir(), Endpoint: server.URL + "/"}, &requests
}

func wantFetched(t *testing.T, c Client) string {
	t.Helper()
	paths, err := c.Fetch(t.Context(), model())
	if got, _ := os.ReadFile(paths["w.bin"]); string(got) != content() {
		t.Errorf("got %d bytes that are not the model (error: %v)", len(got), err)
	}
	return paths["w.bin"]
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want it to say %q", err, phrase)
		}
	}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestAModelIsDownloadedOnceIntoTheHubsLayout(t *testing.T) {
	c, requests := mirror(t, "/acme/tiny/resolve/abc/w.bin", whole)
	var log strings.Builder
	c.Progress = &log
	wantFetched(t, c)
	wantFetched(t, c)
	if requests.Load() != 1 {
		t.Errorf("made %d requests", requests.Load())
	}
	if target, err := os.Readlink(c.Cache + "/models--acme--tiny/snapshots/abc/w.bin"); target != "../../blobs/etag" {
		t.Errorf("the snapshot links to %q (error: %v)", target, err)
	}
	if want := "Downloading w.bin (2 MB) to " + c.Cache + "\nw.bin: 25%\nw.bin: 50%\nw.bin: 75%\nw.bin: 100%\n"; log.String() != want {
		t.Errorf("the progress reads %q, want %q", log.String(), want)
	}
}

func TestAMirrorWithOnlyTheMainBranchServes(t *testing.T) {
	c, _ := mirror(t, "/acme/tiny/resolve/main/w.bin", whole)
	wantFetched(t, c)
}

func TestClientsThatStartTogetherShareOneDownload(t *testing.T) {
	c, requests := mirror(t, "/", whole)
	var wg sync.WaitGroup
	for range 6 {
		wg.Go(func() { wantFetched(t, c) })
	}
	wg.Wait()
	if requests.Load() != 1 {
		t.Errorf("made %d requests", requests.Load())
	}
}

func TestAFailedDownloadNamesItsCauseAndLeavesNothing(t *testing.T) {
	send := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
	}
	for name, c := range map[string]struct {
		cause   string
		stall   time.Duration
		handler http.HandlerFunc
	}{
		"cut":     {"cut short at 7 of", 0, send("weights")},
		"padded":  {"longer than", 0, send(content() + "!")},
		"altered": {"SHA-256", 0, send(strings.ToUpper(content()))},
		"absent":  {"404", 0, http.NotFound},
		"refused": {"403", 0, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }},
		"silent":  {"stalled", 50 * time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		"silent half way": {"stalled", 50 * time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
			send(content()[:1_000_000])(w, r)
			<-r.Context().Done()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := mirror(t, "/", c.handler)
			client.Stall = c.stall
			_, err := client.Fetch(t.Context(), model())
			wantError(t, err, c.cause, "w.bin", "HF_ENDPOINT")
			if left, _ := filepath.Glob(client.Cache + "/models--*/blobs/*"); len(left) > 0 {
				t.Errorf("left %v", left)
			}
		})
	}
}

func TestCancellingStopsADownload(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c, _ := mirror(t, "/", func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := c.Fetch(ctx, model()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
}

func TestAnErrorHidesTheMirrorsPassword(t *testing.T) {
	c, _ := mirror(t, "/", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	c.Endpoint = strings.Replace(c.Endpoint, "://", "://me:opensesame@", 1)
	if _, err := c.Fetch(t.Context(), model()); err == nil || strings.Contains(err.Error(), "opensesame") {
		t.Errorf("got %v", err)
	}
}

func TestAKilledDownloadIsStartedAfresh(t *testing.T) {
	c, _ := mirror(t, "/", whole)
	put(t, c.Cache+"/models--acme--tiny/blobs/etag.incomplete", "half")
	wantFetched(t, c)
}

func TestACorruptCacheNamesTheFileWhoseDeletionMendsIt(t *testing.T) {
	c, _ := mirror(t, "/", whole)
	path := wantFetched(t, c)
	put(t, path, strings.ToUpper(content()))
	_, err := c.Fetch(t.Context(), model())
	wantError(t, err, "corrupt", path, "delete")
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	wantFetched(t, c)
}

func TestOfflineUsesOnlyTheCache(t *testing.T) {
	for _, place := range []string{"blobs/etag", "snapshots/abc/w.bin"} {
		c, requests := mirror(t, "/", whole)
		c.Offline = true
		_, err := c.Fetch(t.Context(), model())
		wantError(t, err, "HF_HUB_OFFLINE", c.Cache)
		put(t, c.Cache+"/models--acme--tiny/"+place, content())
		wantFetched(t, c)
		if requests.Load() != 0 {
			t.Errorf("made %d requests", requests.Load())
		}
	}
}

func TestAFolderMustHoldThePinnedContent(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "w.bin")
	put(t, path, strings.ToUpper(content()))
	_, err := InFolder(dir, model())
	wantError(t, err, "corrupt", path, "acme/tiny")
	put(t, path, content())
	if paths, err := InFolder(dir, model()); paths["w.bin"] != path {
		t.Errorf("got %v, %v", paths, err)
	}
}
