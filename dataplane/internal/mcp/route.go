package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/memscope/memscope/internal/pause"
	"github.com/memscope/memscope/internal/problem"
)

const (
	// patience covers a data folder's change of hands, and a server's restart.
	patience = 10 * time.Second
	// maxReplyBytes is well above the largest result, which is sent twice and may be all escapes.
	maxReplyBytes = 16 << 20
)

// ErrNotYet is how a Route's Address says that asking again may help.
var ErrNotYet = errors.New("the server is not there yet")

// Route is a scope's mcp route, as ServeStdio calls it.
type Route struct {
	Client *http.Client
	// Address gives a request its URL and its key. It is asked for each try, since both can change.
	Address func(*http.Request) error
}

// post sends a message until it gets an answer, which is safe because every tool can be repeated.
func (route Route) post(ctx context.Context, message []byte) ([]byte, error) {
	deadline := time.Now().Add(patience)
	for backoff := 50 * time.Millisecond; ; backoff = min(2*backoff, 2*time.Second) {
		reply, failed, err := route.try(ctx, message)
		wait := max(backoff, failed.RetryAfter)
		if !failed.Passing || time.Until(deadline) < wait {
			return reply, err
		}
		if pause.For(ctx, wait) != nil {
			return nil, err
		}
	}
}

func (route Route) try(ctx context.Context, message []byte) (reply []byte, _ problem.Problem, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "", bytes.NewReader(message))
	if err == nil {
		err = route.Address(request)
	}
	if err != nil {
		return nil, problem.Problem{Passing: errors.Is(err, ErrNotYet)}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	client := *cmp.Or(route.Client, http.DefaultClient)
	// A redirect would take the key and the user's words elsewhere.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			refused := problem.Read(response)
			return nil, refused, refusal(response.StatusCode, refused)
		}
		reply, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	}
	if untrusted, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return nil, problem.Problem{}, fmt.Errorf("memscope at %s is not trusted: %w: give memscope mcp the certificate's authority in --ca-file, "+
			"and one of its names in --url", request.URL.Host, untrusted)
	}
	if err != nil {
		return nil, problem.Problem{Passing: true}, fmt.Errorf("memscope at %s gave no answer: %w", request.URL.Host, cmp.Or(errors.Unwrap(err), err))
	}
	return reply, problem.Problem{}, nil
}

func refusal(status int, refused problem.Problem) error {
	detail := cmp.Or(refused.Detail, foreignReply)
	if status == http.StatusUnauthorized {
		detail += ": give memscope mcp the scope's key in MEMSCOPE_TOKEN or --token-file"
	}
	return fmt.Errorf("the server answered %d %s: %s", status, http.StatusText(status), detail)
}
