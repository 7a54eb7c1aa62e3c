// Package endpoint checks the URLs that flags give for a server.
package endpoint

import (
	"fmt"
	"net/url"
)

// Parse reads a flag's value as an http or https URL with a host. The error names the flag and shows the example.
func Parse(flag, value, example string) (*url.URL, error) {
	parsed, err := url.Parse(value)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, fmt.Errorf("%s %q is not a URL such as %s", flag, value, example)
	}
	return parsed, nil
}
