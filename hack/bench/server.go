package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/memscope/memscope/internal/localstack"
)

// server is bin/memscope, standalone.
type server struct {
	*localstack.Process
	// weaviate is nil on SQLite.
	weaviate  *localstack.Weaviate
	vectors   *httptest.Server
	url, dir  string
	args, env []string
}

// The stores, as the table names them.
const (
	onSQLite   = "SQLite"
	onWeaviate = "Weaviate"
)

// model is what a server embeds with.
type model int

const (
	localModel model = iota
	// standIn is serveVectors.
	standIn
)

func (b *bench) startServer(ctx context.Context, store string, embedder model, scopes ...string) (_ *server, err error) {
	s := &server{vectors: serveVectors()}
	defer func() {
		if err != nil {
			s.stop()
		}
	}()
	if s.dir, err = b.dir(store); err != nil {
		return nil, err
	}
	ports, err := localstack.FreePorts(ctx, 1)
	if err != nil {
		return nil, err
	}
	var manifests []byte
	for _, name := range scopes {
		manifests = fmt.Appendf(manifests, "---\napiVersion: memscope.dev/v1alpha1\nkind: MemoryScope\nmetadata: {name: %s, namespace: bench}\n", name)
	}
	file := filepath.Join(s.dir, "scopes.yaml")
	if err := os.WriteFile(file, manifests, 0o600); err != nil {
		return nil, err
	}
	s.url = "http://127.0.0.1:" + ports[0]
	s.args = []string{"serve", "--listen=127.0.0.1:" + ports[0], "--data=" + s.dir, "-f", file}
	if embedder == standIn {
		s.args = append(s.args, "--embedder=openai", "--embedding-model=bench", "--embedding-endpoint="+s.vectors.URL, "--embedding-timeout=1m")
	}
	if store == onWeaviate {
		if s.weaviate, err = localstack.StartWeaviate(ctx, s.dir); err != nil {
			return nil, err
		}
		s.args = append(s.args, "--weaviate="+s.weaviate.URL, "--weaviate-grpc="+s.weaviate.GRPC)
		s.env = []string{"MEMSCOPE_WEAVIATE_API_KEY=" + s.weaviate.APIKey}
	}
	return s, s.restart(ctx)
}

// restart gives a process whose memory holds nothing of earlier work.
func (s *server) restart(ctx context.Context) error {
	binary, err := localstack.Binary("memscope")
	if err != nil {
		return err
	}
	if s.Process != nil {
		s.Stop()
	}
	if s.Process, err = localstack.StartProcess(filepath.Join(s.dir, "memscope.log"), s.env, binary, s.args...); err != nil {
		return err
	}
	return s.AwaitOK(ctx, http.DefaultClient, s.url+"/readyz")
}

func (s *server) stop() {
	if s.Process != nil {
		s.Stop()
	}
	if s.weaviate != nil {
		s.weaviate.Kill()
	}
	s.vectors.Close()
}

// stream sends a request to a route under /v1/scopes/bench, and copies the reply.
func (s *server) stream(ctx context.Context, method, route string, body io.Reader, reply io.Writer) error {
	return fetch(ctx, http.DefaultClient, method, s.url+"/v1/scopes/bench/"+route, body, reply)
}

func fetch(ctx context.Context, client *http.Client, method, url string, body io.Reader, reply io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		problem, _ := io.ReadAll(response.Body) // The status says enough without it.
		return fmt.Errorf("%s %s: %s: %s", method, url, response.Status, problem)
	}
	_, err = io.Copy(reply, response.Body)
	return err
}

// scrape returns a server's metrics as text.
func scrape(ctx context.Context, client *http.Client, server string) (string, error) {
	var page strings.Builder
	err := fetch(ctx, client, http.MethodGet, server+"/metrics", nil, &page)
	return page.String(), err
}

// call times a request, from encoding its body to the last byte of its reply, which must hold a list of some length.
func (s *server) call(ctx context.Context, method, route string, body any, list string, length int) (time.Duration, error) {
	var sent, reply bytes.Buffer
	began := time.Now()
	if body != nil {
		if err := json.NewEncoder(&sent).Encode(body); err != nil {
			return 0, err
		}
	}
	if err := s.stream(ctx, method, route, &sent, &reply); err != nil {
		return 0, err
	}
	took := time.Since(began)
	var fields map[string]any
	if err := json.Unmarshal(reply.Bytes(), &fields); err != nil {
		return 0, err
	}
	if items, _ := fields[list].([]any); len(items) != length || fields["degraded"] != nil {
		return 0, fmt.Errorf("%s %s: wanted %d %s, not degraded, and got %.500s", method, route, length, list, reply.Bytes())
	}
	return took, nil
}

func (s *server) append(ctx context.Context, scope string, to session) (time.Duration, error) {
	body := map[string]any{"user_id": to.user, "messages": to.messages}
	return s.call(ctx, http.MethodPost, scope+"/sessions/"+to.id+"/messages", body, "messages", len(to.messages))
}

// recallLimit is the API's default.
const recallLimit = 10

func (s *server) recall(ctx context.Context, scope, query, user string) (time.Duration, error) {
	body := map[string]any{"query": query, "user_id": user, "limit": recallLimit}
	return s.call(ctx, http.MethodPost, scope+"/recall", body, "results", recallLimit)
}

// embedding returns how long the server has waited for its model since it started.
func (s *server) embedding(ctx context.Context) (waited time.Duration, _ error) {
	metrics, err := scrape(ctx, http.DefaultClient, s.url)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, "memscope_embedder_call_duration_seconds_sum") {
			seconds, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
			if err != nil {
				return 0, err
			}
			waited += time.Duration(seconds * float64(time.Second))
		}
	}
	return waited, nil
}
