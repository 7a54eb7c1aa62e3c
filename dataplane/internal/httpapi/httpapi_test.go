package httpapi_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/memscope/memscope/dataplane/internal/embed/local"
	"github.com/memscope/memscope/dataplane/internal/httpapi"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/standalone"
)

const base = "/v1/scopes/default/default/"

type api struct{ http.Handler }

func newAPI(t testing.TB) api {
	t.Helper()
	return newAPIWith(t, standalone.Options{Opener: &scopes.Opener{}})
}

func newAPIWith(t testing.TB, options standalone.Options) api {
	t.Helper()
	return api{httpapi.New(httpapi.Options{Directory: newDirectory(t, options), LoopbackOnly: true})}
}

func newDirectory(t testing.TB, options standalone.Options) *standalone.Directory {
	t.Helper()
	folder, err := standalone.OpenFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = folder.Close() })
	options.Storage = folder
	options.Opener.Models, _ = scopes.NewModels(scopes.Install{}, local.Options{})
	directory, err := standalone.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return directory
}

// call takes "METHOD path", with the path relative to the scope unless it starts with a slash.
func (a api) call(t testing.TB, line, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	if !strings.HasPrefix(path, "/") {
		path = base + path
	}
	// With no length given, as when a body is streamed.
	return a.send(t, method, path, io.MultiReader(strings.NewReader(body)), headers...)
}

func (a api) send(t testing.TB, method, path string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(t.Context(), method, "http://localhost:8080"+path, body)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response := httptest.NewRecorder()
	a.ServeHTTP(response, request)
	return response
}

func (a api) expect(t testing.TB, line, body, want string) {
	t.Helper()
	if response := a.call(t, line, body); response.Code >= 300 || !strings.Contains(response.Body.String(), want) {
		t.Errorf("%s: got %d %.300s; want success with %.300s", line, response.Code, response.Body, want)
	}
}

func message(fields string) string {
	return `{"messages": [{"role": "user", ` + fields + `}]}`
}

func nested(depth int) string {
	return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
}

func messages(count int) string {
	return `{"messages": [` + strings.TrimSuffix(strings.Repeat(`{"role": "user", "content": "x"},`, count), ",") + `]}`
}

func TestBadInputGetsAProblemThatNamesTheCauseAndChangesNothing(t *testing.T) {
	a := newAPI(t)
	const write = "POST sessions/s/messages"
	for _, test := range []struct {
		line, body string
		status     int
		detail     string
	}{
		{"POST recall", `{"query": "x", "userId": "ann"}`, 422, "userId: unknown field"},
		{"POST recall", `{"query": "x", "USER_ID": "ann"}`, 422, "USER_ID: unknown field"},
		{"POST recall", `{"query": "x", "user_id": ""}`, 422, "user_id: an id cannot be empty"},
		{"POST recall", `{"query": "x", "user_id": 7}`, 422, "user_id: must be a string"},
		{"POST recall", `{"query": "x", "user_id": "a", "user_id": null}`, 400, "duplicate"},
		{"POST recall", "{\"query\": \"x\", \"user_id\": \"\xff\"}", 400, "UTF-8"},
		{"POST recall", `{"query": "x", "user_id": "\ud800"}`, 400, "surrogate"},
		{"POST recall", `{"query": "x"} {"user_id": "a"}`, 400, "there is more"},
		{"POST recall", `{"query": "x"`, 400, "not valid JSON"},
		{"POST recall?user_id=ann", `{"query": "x"}`, 422, "user_id: unknown query parameter"},
		{"POST recall", ``, 422, "query is missing"},
		{"POST recall", `[]`, 422, "the body: must be an object"},
		{"POST recall", `{"query": "x", "limit": 0}`, 422, "limit is 0"},
		{"POST recall", `{"query": "x", "limit": 1.5}`, 422, "limit: must be a whole number"},
		{"POST recall", `{"query": "x", "threshold": 2}`, 422, "threshold is 2"},
		{"POST recall", `{"query": "x", "recency_weight": -1}`, 422, "recency_weight is -1"},
		{"POST recall", `{"query": "x", "kinds": ["session"]}`, 422, `kinds has "session"`},
		{"POST recall", `{"query": "` + strings.Repeat("x", 32<<10+1) + `"}`, 413, "32 KiB"},
		{"POST recall", `{"query": "x", "filter": "m.a = 1 AND"}`, 422, "position 12"},
		{"POST context", `{"query": "x"}`, 422, "max_tokens is missing"},
		{"POST context", `{"query": "x", "max_tokens": 9, "sessionId": "s"}`, 422, "sessionId: unknown field"},
		{"GET memories?filter=userId=7", "", 422, "position 1"},
		{"GET sessions/s/episodes", "", 404, `session "s" does not exist`},
		{"GET sessions?userId=ann", "", 422, "userId: unknown query parameter"},
		{"GET sessions?user_id=", "", 422, `"user_id" is empty`},
		{"GET sessions?user_id=a&user_id=b", "", 422, "more than once"},
		{"GET sessions?user_id=a;b", "", 400, "semicolon"},
		{"GET sessions?user_id=%ff", "", 422, "user_id: the id is not UTF-8"},
		{"GET sessions", `{"user_id": "ann"}`, 422, "takes no body"},
		{"GET sessions?limit=1001", "", 422, "limit: expected number <= 1000"},
		{"GET sessions?cursor=x", "", 422, "cursor is not"},
		{"GET sessions/s/messages?order=up", "", 422, "order"},
		{"GET sessions/s/messages?offset=1&cursor=x", "", 422, "not both"},
		{"GET sessions/s", "", 404, `session "s" does not exist`},
		{"POST sessions//messages", message(`"content": "x"`), 422, "an id cannot be empty"},
		{"PUT sessions/" + strings.Repeat("%C3%A9", 129), "", 422, "258 bytes"},
		{"PUT sessions/s", `{"metadata": ` + nested(33) + `}`, 422, "metadata: is nested more than 32 deep"},
		{write, `{"messages": []}`, 422, "messages is missing or empty"},
		{write, `{"messages": [{"role": "usr", "content": "x"}]}`, 422, `messages[0]: role is "usr"`},
		{write, `{"messages": [{"role": "user"}]}`, 422, "content is missing"},
		{write, message(`"content": 7`), 422, "messages[0].content: must be a string, a list of parts or null"},
		{write, message(`"content": "x", "metadata": []`), 422, "metadata: must be an object"},
		{write, message(`"content": "x", "timestamp": "2026-01-01T10:00:00"`), 422, "timestamp: must be an RFC 3339 time"},
		{write, message(`"content": "x", "timestamp": "9999-01-01T10:00:00Z"`), 422, "outside the years"},
		{write, message(`"content": "x", "metadata": ` + nested(100_000)), 422, "nested more than 32 deep"},
		{write, message(`"content": "` + strings.Repeat("x", 1<<20+1) + `"`), 413, "1 MiB"},
		{write, messages(1001), 413, "messages has more than the limit of 1000"},
		{write, strings.Repeat(" ", 16<<20+1), 413, "16 MiB"},
		{"POST memories", `{"memories": [{"text": " "}]}`, 422, "memories[0]: text is missing or blank"},
		{"POST prune", `{}`, 422, "nothing to prune"},
		{"POST prune", `{"sessions": {"max_age": "6m"}}`, 422, `sessions.max_age: "6m" could mean minutes or months`},
		{"POST prune", `{"sessions": {"max_age": "1d"}, "dryRun": true}`, 422, "dryRun: unknown field"},
		{"POST prune", `{"sessions": {"max_age": "1d", "filter": "role != user"}}`, 422, "only messages have a role"},
		{"POST prune", `{"sessions": {"max_age": "1d", "filter": ""}}`, 422, "sessions.filter: cannot be empty"},
		{"POST prune", `{"memories": {"max_age": "1d", "filter": "\ufeff \r\n"}}`, 422, "memories.filter: cannot be blank"},
		{"POST prune", `{"sessions": {"max_per_user": 0}}`, 422, "sessions.max_per_user is 0"},
		{"POST prune", `{"sessions": {"filter": "m.a = 1"}}`, 422, "give max_age, max_per_user or both"},
		{"POST prune", `{"memories": {"max_age": "1d", "filter": "m.a ="}}`, 422, "memories.filter: "},
		{write, message(`"content": "x", "usage": {"input_tokens": "7"}`), 422, "messages[0]: usage: input_tokens must be a number"},
		{write, message(`"content": "x", "usage": {"words": 7}`), 422, "usage: has none of"},
		{"POST memories", `{"memories": [{"text": "x", "source_message_ids": ["a"]}]}`, 422, "source_message_ids: unknown field"},
		{"PATCH sessions/s", `{"user_id": "bob"}`, 422, "user_id: unknown field"},
		{"PATCH sessions/s", `{"metadata": {}}`, 404, `session "s" does not exist`},
		{"DELETE sessions/s/messages", "", 422, "give either last"},
		{"DELETE sessions/s/messages?last=1&from_id=a", "", 422, "give either last"},
		{"POST sessions/s/compress", `{"keep_messages": -1}`, 422, "keep_messages is -1"},
		{"GET sessions/s/snapshots/x", "", 404, `session "s" does not exist`},
		{"GET audit?types=session.created,", "", 422, `types: "" is not a type`},
		{"GET audit?since=yesterday", "", 422, "since must be an RFC 3339 time"},
		{"GET export?userId=ann", "", 422, "userId: unknown query parameter"},
		{"GET export?session_id=s", "", 404, `session "s" does not exist`},
		{"POST import?dryRun=true", "", 422, "dryRun: unknown query parameter"},
		{"POST import", `{"messages": []}`, 422, "line 1: this is not the header"},
		{"POST import", exportHeader + `{"type": "memory", "id": "m", "text": "x"}`, 422, "line 2: the export is cut off"},
		{"GET /v1/scopes/shop/other/stats", "", 404, `scope "shop/other" does not exist`},
		{"GET nowhere", "", 404, "no such route"},
		{"DELETE stats", "", 405, "does not take DELETE"},
	} {
		response := a.call(t, test.line, test.body)
		var problem struct {
			Status int
			Detail string
		}
		_ = json.Unmarshal(response.Body.Bytes(), &problem)
		if response.Code != test.status || problem.Status != test.status || !strings.Contains(problem.Detail, test.detail) ||
			response.Header().Get("Content-Type") != "application/problem+json" || response.Body.Len() > 1000 {
			t.Errorf("%.60s %.80s: got %d %.300s; want a problem with %d and %q", test.line, test.body, response.Code, response.Body, test.status, test.detail)
		}
	}
	a.expect(t, "GET stats", "", `{"sessions":0,"messages":0,"memories":0,"pending_vectors":0}`)
}

func TestInputAtEachLimitIsAccepted(t *testing.T) {
	a := newAPI(t)
	a.expect(t, "POST sessions/s/messages", messages(1000), "")
	a.expect(t, "POST sessions/s/messages", message(`"content": "`+strings.Repeat(`\n`, 1<<20)+`"`), "")
	a.expect(t, "POST sessions/s/messages", message(`"content": null, "metadata": `+nested(32)), nested(32))
	a.expect(t, "PUT sessions/"+strings.Repeat("x", 256), "", "")
	a.expect(t, "GET sessions/s", "", `"message_count":1002`)
}

func TestEpisodesFiltersAndContextHaveTheirRoutes(t *testing.T) {
	a := newAPI(t)
	for _, plan := range []string{"pro", "free"} {
		a.expect(t, "PUT sessions/"+plan, `{"metadata": {"plan": "`+plan+`"}}`, "")
		a.expect(t, "POST sessions/"+plan+"/messages", message(`"id": "1", "content": "Green tea"`), "")
		a.expect(t, "POST memories", `{"memories": [{"id": "`+plan+`", "text": "x", "session_id": "`+plan+`"}]}`, "")
	}
	a.expect(t, "GET sessions/pro/episodes", "",
		`"summary":"user: Green tea","topics":["green","tea"],"first_message_id":"1","last_message_id":"1","message_count":1`)
	a.expect(t, "GET sessions?filter=m.plan=pro", "", `{"sessions":[{"id":"pro"`)
	a.expect(t, "GET memories?filter=m.plan=pro", "", `{"memories":[{"id":"pro"`)
	a.expect(t, "GET sessions/free/messages?filter=m.plan=pro", "", `{"messages":[]}`)
	a.expect(t, "POST recall", `{"query": "tea", "filter": "m.plan = gold"}`, `{"results":[]}`)
	a.expect(t, "POST context", `{"query": "tea", "session_id": "pro", "max_tokens": 100}`, `user: Green tea\n","tokens":`)
}

func TestAnyTextIsAnIDInAPath(t *testing.T) {
	a := newAPI(t)
	ids := []string{"a/b", "a%2Fb", "a%b", "/", ".", "..", "a b", "a+b", " ", "?#&;", "x/messages", "日本語", "<b>", "\x00\n"}
	for i, id := range ids {
		escaped, want := url.PathEscape(id), fmt.Sprintf(`"text %d"`, i)
		a.expect(t, "POST sessions/"+escaped+"/messages", message(`"content": `+want), want)

		var session struct{ ID string }
		if _ = json.Unmarshal(a.call(t, "GET sessions/"+escaped, "").Body.Bytes(), &session); session.ID != id {
			t.Errorf("session %q came back as %q", id, session.ID)
		}
		quoted, _ := json.Marshal(id)
		a.expect(t, "POST memories", `{"memories": [{"id": `+string(quoted)+`, "session_id": `+string(quoted)+`, "text": `+want+`}]}`, want)
		a.expect(t, "GET memories/"+escaped, "", want)
		a.expect(t, "GET memories?session_id="+url.QueryEscape(id), "", want)
	}
	a.expect(t, "GET stats", "", fmt.Sprintf(`"sessions":%d`, len(ids)))
}

func TestABodyMeansTheSameHoweverItWasSaved(t *testing.T) {
	a := newAPI(t)
	const clean = "{\"messages\": [{\"id\": \"1\", \"role\": \"user\",\n\"content\": \"café\", \"metadata\": {\"n\": 18446744073709551617}}]}\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, body := range []string{clean, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "é", `\u00e9`)} {
		a.expect(t, "POST sessions/s/messages", body, `"content":"café"`)
	}
	a.expect(t, "GET sessions/s/messages", "", `"metadata":{"n":18446744073709551617}}]}`)
	a.expect(t, "GET stats", "", `"messages":1,`)
}

func TestATimeMeansTheSameHoweverItWasPrinted(t *testing.T) {
	a := newAPI(t)
	for _, printed := range []string{
		`"2026-01-02T03:04:05.5Z"`, `"2026-01-02t03:04:05.5z"`, `"2026-01-02 04:04:05.500000+01:00"`,
		`"2026-01-02T04:34:05.5+0130"`, `"2026-01-01 22:04:05.5-05"`,
	} {
		a.expect(t, "POST sessions/s/messages", message(`"content": "x", "timestamp": `+printed), `"timestamp":"2026-01-02T03:04:05.5Z"`)
	}
	a.expect(t, "POST sessions/s/messages", message(`"content": "x", "timestamp": null`), `"timestamp":"2`)
}

func TestAClientThatSendsEverythingFirstStillReadsItsRefusal(t *testing.T) {
	server := httptest.NewServer(newAPI(t))
	defer server.Close()
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()

	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+base+"memories", strings.NewReader(strings.Repeat(" ", 40<<20)))
	if err := request.Write(connection); err != nil {
		t.Fatal(err)
	}
	response, err := http.ReadResponse(bufio.NewReader(connection), request)
	if err != nil {
		t.Fatal(err)
	}
	if _ = response.Body.Close(); response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("got %s; want 413", response.Status)
	}
}

func TestEmptyListsAreListsAndNullMeansNotGiven(t *testing.T) {
	a := newAPI(t)
	a.expect(t, "GET sessions", "", `{"sessions":[]}`)
	a.expect(t, "GET memories?cursor=", "", `{"memories":[]}`)
	a.expect(t, "POST recall", `{"query": "x", "user_id": null, "kinds": null, "limit": null}`, `{"results":[]}`)
	a.expect(t, "PUT sessions/s", `{"user_id": null, "metadata": null}`, `"user_id":null,"agent_id":null,"metadata":{}`)
	a.expect(t, "GET sessions/s/messages", "", `{"messages":[]}`)
	a.expect(t, "POST sessions", "", `"message_count":0`)
}

func TestWebPagesCannotReachAServerWithNoKeys(t *testing.T) {
	a := newAPI(t)
	for header, want := range map[[2]string]int{
		{"Host", "127.0.0.1:8080"}: 200, {"Host", "[::1]:8080"}: 200, {"Origin", "http://localhost:8080"}: 200,
		{"Host", "rebound.example:8080"}: 403, {"Host", "localhost.example"}: 403, {"Host", "127.0.0.1.example"}: 403,
		{"Origin", "https://page.example"}: 403, {"Origin", "null"}: 403, {"Origin", "http://localhost:3000"}: 403,
	} {
		if got := a.call(t, "GET stats", "", header[:]...).Code; got != want {
			t.Errorf("with %s: got %d; want %d", header, got, want)
		}
	}
}

func TestTheRootServesProbesMetricsAndTheOpenAPIDocument(t *testing.T) {
	a := newAPI(t)
	a.expect(t, "GET /healthz", "", "ok")
	a.expect(t, "GET /readyz", "", "ok")
	a.expect(t, "PUT sessions/private-id", "", "")
	a.expect(t, "GET /metrics", "", `_count{route="PUT /v1/scopes/{namespace}/{name}/sessions/{id}",status="200"} 1`)
	a.expect(t, "GET /openapi.json", "", `"/v1/scopes/{namespace}/{name}/sessions/{id}/messages"`)
	a.expect(t, "GET /openapi.json", "", `"metadata":{"additionalProperties":true,"type":["object","null"]}`)
}

func FuzzBody(f *testing.F) {
	for _, seed := range []string{
		message(`"content": [{"text": "x"}]`), `{"memories": [{"text": "x"}]}`, `{"query": "x", "filter": "role = 'x'"}`,
		`{"sessions": {"max_age": "30d", "filter": "role = 'x'"}}`, "\xff\xfe{",
	} {
		f.Add(seed)
	}
	a := newAPI(f)
	f.Fuzz(func(t *testing.T, body string) {
		for _, line := range []string{"POST sessions/s/messages", "POST memories", "POST recall", "POST sessions", "POST prune"} {
			if response := a.call(t, line, body); response.Code >= 500 || !json.Valid(response.Body.Bytes()) {
				t.Errorf("%s: got %d %s", line, response.Code, response.Body)
			}
		}
	})
}
