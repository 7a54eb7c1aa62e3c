package console_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/console"
	"github.com/memscope/memscope/dataplane/internal/embed/local"
	"github.com/memscope/memscope/dataplane/internal/httpapi"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/standalone"
	"github.com/memscope/memscope/internal/manifest"
)

const (
	shop = "shop/support"
	// secret is in all that ann has stored.
	secret = "zanzibar"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a data plane with the scopes shop/support and default/default, called in process.
type site struct {
	testing.TB
	handler   http.Handler
	directory *standalone.Directory
	// keys is empty if it needs none.
	keys string
}

type setup struct {
	keyless  bool
	spec     v1alpha1.MemoryScopeSpec
	policies []v1alpha1.RetentionPolicy
	runner   service.Runner
}

// newSite gives shop/support a key of each role, and one more of each that is bound to ann, and to bob: reader, reader-ann and so on.
func newSite(t testing.TB, with setup) *site {
	t.Helper()
	with.spec.Access = &v1alpha1.Access{}
	for _, role := range []v1alpha1.Role{v1alpha1.RoleReader, v1alpha1.RoleWriter, v1alpha1.RoleAdmin} {
		for _, user := range []string{"", "ann", "bob"} {
			with.spec.Access.Keys = append(with.spec.Access.Keys, v1alpha1.Key{Name: strings.TrimSuffix(string(role)+"-"+user, "-"), Role: role, User: user})
		}
	}
	folder, err := standalone.OpenFolder(t.TempDir())
	check(t, err)
	t.Cleanup(func() { _ = folder.Close() })
	s, opener := &site{TB: t}, &scopes.Opener{}
	if !with.keyless {
		s.keys = t.TempDir()
	}
	opener.Models, err = scopes.NewModels(scopes.Install{}, local.Options{})
	check(t, err)
	scope := v1alpha1.MemoryScope{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "support"}, Spec: with.spec}
	s.directory, err = standalone.Open(t.Context(), standalone.Options{
		Storage: folder, Opener: opener, KeysDir: s.keys, Manifests: manifest.Set{Scopes: []v1alpha1.MemoryScope{scope}, Policies: with.policies},
	})
	check(t, err)
	opener.RunWith(with.runner, s.directory.Visit)
	s.restart()
	return s
}

// restart replaces the handler with one that has seen no request, as another replica's would be.
func (s *site) restart() {
	s.handler = httpapi.New(httpapi.Options{Directory: s.directory, Console: console.New(s.directory), LoopbackOnly: s.keys == ""})
}

func policy(name string, spec v1alpha1.RetentionPolicySpec) v1alpha1.RetentionPolicy {
	if spec.Selector == nil {
		spec.ScopeRefs = []v1alpha1.ScopeReference{{Name: "support"}}
	}
	return v1alpha1.RetentionPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: spec}
}

func (s *site) keyFile(name string) string {
	return filepath.Join(s.keys, shop, strings.TrimPrefix(name+".token", "admin."))
}

func (s *site) key(name string) string {
	s.Helper()
	if s.keys == "" {
		return ""
	}
	key, err := os.ReadFile(s.keyFile(name))
	check(s, err)
	return strings.TrimSpace(string(key))
}

// api calls "METHOD path" in shop/support as its admin, and must succeed.
func (s *site) api(line, body string) string {
	s.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(s.Context(), method, "http://localhost/v1/scopes/"+shop+"/"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.key("admin"))
	reply := httptest.NewRecorder()
	if s.handler.ServeHTTP(reply, request); reply.Code >= 300 {
		s.Fatalf("%s: %d %s", line, reply.Code, reply.Body)
	}
	return reply.Body.String()
}

// stock gives ann a session, a snapshot and a workflow, each with the id x, unless she has them.
func (s *site) stock() {
	s.Helper()
	s.api("POST sessions/x/messages", `{"user_id": "ann", "messages": [{"id": "`+secret+`", "role": "user", "content": "A trip to `+secret+`."}]}`)
	s.api("POST sessions/x/snapshots?user_id=ann", `{"id": "x"}`)
	s.api("PUT workflows/x", `{"type": "`+secret+`", "user_id": "ann", "session_ids": ["x"]}`)
}

// visitor keeps cookies, and the token of the last form that it was shown. It follows no redirect.
type visitor struct {
	*site
	origin, token string
	jar           http.CookieJar
	header        http.Header
}

func (s *site) visitor() *visitor {
	jar, _ := cookiejar.New(nil)
	return &visitor{site: s, origin: "http://localhost:8080", jar: jar, header: http.Header{}}
}

func (s *site) signedIn(key string) *visitor {
	s.Helper()
	v := s.visitor()
	v.signIn(shop, s.key(key)).expect(http.StatusSeeOther)
	v.get("sign-in")
	return v
}

func (v *visitor) signIn(scope, key string) answer {
	v.get("sign-in")
	return v.post("sign-in", "scope", scope, "key", key)
}

func (v *visitor) get(path string) answer { return v.send(http.MethodGet, path, nil) }

// post takes pairs of names and values.
func (v *visitor) post(path string, pairs ...string) answer {
	form := url.Values{"token": {v.token}}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return v.send(http.MethodPost, path, strings.NewReader(form.Encode()))
}

func (v *visitor) send(method, path string, body io.Reader) answer {
	request := httptest.NewRequestWithContext(v.Context(), method, v.origin+"/ui/"+strings.TrimPrefix(path, "/ui/"), body)
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, cookie := range v.jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	a := answer{TB: v.TB, asked: method + " " + path, ResponseRecorder: httptest.NewRecorder()}
	v.handler.ServeHTTP(a.ResponseRecorder, request)
	v.jar.SetCookies(request.URL, a.cookies())
	if tokens := a.find(`name="token" value="(.*?)"`); len(tokens) > 0 {
		v.token = tokens[0]
	}
	return a
}

type answer struct {
	testing.TB
	*httptest.ResponseRecorder
	asked string
}

func (a answer) cookies() []*http.Cookie { return (&http.Response{Header: a.Header()}).Cookies() }

// find returns the first group of each match in the HTML.
func (a answer) find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(a.Body.String(), -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// text is what a person would read.
func (a answer) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(a.Body.String(), ""))), " ")
}

func (a answer) expect(status int, texts ...string) answer {
	a.Helper()
	if a.Code != status {
		a.Errorf("%s: got %d; want %d: %.600s", a.asked, a.Code, status, a.text())
	}
	for _, text := range texts {
		if !strings.Contains(a.text(), text) {
			a.Errorf("%s lacks %q: %.2000s", a.asked, text, a.text())
		}
	}
	return a
}

func (a answer) lacks(texts ...string) answer {
	a.Helper()
	for _, text := range texts {
		if strings.Contains(a.Body.String(), text) {
			a.Errorf("%s has %q: %.2000s", a.asked, text, a.text())
		}
	}
	return a
}

func (a answer) leadsTo(want string) {
	a.Helper()
	if got := a.Header().Get("Location"); a.Code != http.StatusSeeOther || got != want {
		a.Errorf("%s: got %d to %q; want a redirect to %q: %.600s", a.asked, a.Code, got, want, a.text())
	}
}
