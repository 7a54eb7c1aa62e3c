package upstream

import (
	"net/http"
	"testing"

	"github.com/memscope/memscope/internal/endpoint"
)

func FuzzNoRetryAfterPausesForLong(f *testing.F) {
	f.Add("2", "")
	f.Add("NaN", "1e400")
	f.Add("Fri, 31 Dec 9999 23:59:59 GMT", "-Inf")
	f.Fuzz(func(t *testing.T, seconds, milliseconds string) {
		if pause := retryAfter(http.Header{"Retry-After": {seconds}, "Retry-After-Ms": {milliseconds}}); pause < 0 || pause > maxRetryAfter {
			t.Errorf("%q and %q give %v", seconds, milliseconds, pause)
		}
	})
}

func TestAnEndpointKeepsTheZoneOfItsAddress(t *testing.T) {
	for text, want := range map[string]string{
		"http://[FE80::1%25enP1s0]:80/v1/":    "http://[fe80::1%25enP1s0]/v1",
		"http://[fe80::1%25Wi-Fi%202]:11434/": "http://[fe80::1%25Wi-Fi%202]:11434",
		"http://Bücher.test/v1":               "http://bücher.test/v1",
	} {
		if got, err := ParseEndpoint(text); err != nil || got.String() != want {
			t.Errorf("%q is spelt %q, %v; want %q", text, got, err, want)
		}
	}
}

// An allowed endpoint is compared in this spelling, and then called in it.
func FuzzAnEndpointIsCalledAsItWasCompared(f *testing.F) {
	for _, seed := range []string{"https://API.example.test:443/v1/embeddings/", "http://[::1]:80/a%2Fb", " http://h/chat/completions", "http://[fe80::1%25a]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		compared, err := ParseEndpoint(text)
		if err != nil {
			return
		}
		called, ok := endpoint.Read(compared.String() + "/embeddings")
		if !ok || called.Scheme != compared.scheme || endpoint.Host(called) != compared.host || called.EscapedPath() != compared.path+"/embeddings" {
			t.Errorf("%q is spelt %q, and called as %v", text, compared, called)
		}
	})
}
