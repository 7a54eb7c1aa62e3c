// Package endpoint reads the URLs that name a server.
package endpoint

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// Read returns an http or https URL with a host, and reports whether the text is one.
func Read(text string) (*url.URL, bool) {
	parsed, err := url.Parse(text)
	return parsed, err == nil && parsed.Hostname() != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// Parse reads a flag's value. The error names the flag, quotes the value and shows the example.
func Parse(flag, value, example string) (*url.URL, error) {
	parsed, ok := Read(value)
	if !ok {
		if at := strings.LastIndex(value, "@"); at >= 0 {
			value = "…" + value[at:] // it may hold a password
		}
		return nil, fmt.Errorf("%s %q is not a URL such as %s", flag, value, example)
	}
	return parsed, nil
}

// Host returns a URL's host and port as they must be written in one. Parsing has decoded the %25 before an IPv6 zone.
func Host(address *url.URL) string {
	return strings.NewReplacer("%", "%25", " ", "%20").Replace(address.Host)
}

// Port returns a URL's port, or else its scheme's.
func Port(address *url.URL) string {
	return cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
}

// IsLoopback reports whether a URL names this machine.
func IsLoopback(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return strings.EqualFold(address.Hostname(), "localhost") || (err == nil && ip.IsLoopback())
}
