package upstream

import (
	"errors"
	"strings"

	"github.com/memscope/memscope/internal/endpoint"
)

// Endpoint is an API's base URL in the one spelling that ParseEndpoint gives, so that == compares two.
type Endpoint struct{ scheme, host, path string }

// ParseEndpoint reads a base URL. The error does not quote it, since a wrong one may hold a key.
func ParseEndpoint(text string) (Endpoint, error) {
	parsed, ok := endpoint.Read(strings.TrimSpace(text))
	switch {
	case !ok:
		return Endpoint{}, errors.New("not a URL such as http://localhost:11434/v1")
	case parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		return Endpoint{}, errors.New("an endpoint may have no user, password, query or fragment")
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	host := endpoint.Host(parsed)
	name, _, _ := strings.Cut(host, "%") // an IPv6 zone names an interface, whose case counts
	return Endpoint{
		scheme: parsed.Scheme,
		host:   strings.TrimSuffix(strings.ToLower(name)+host[len(name):], usualPort),
		path:   strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(parsed.EscapedPath(), "/"), "/embeddings"), "/chat/completions"),
	}, nil
}

func (e Endpoint) String() string { return e.scheme + "://" + e.host + e.path }

// Host is the part that an error may show. Some gateways have a token in the path.
func (e Endpoint) Host() string { return e.host }
