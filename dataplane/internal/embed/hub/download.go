package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

var errNotFound = errors.New("the server answered 404 Not Found")

// download writes the file to w, and fails unless it was the pinned content.
func (c Client) download(ctx context.Context, w io.Writer, m Model, f File) error {
	base, err := url.Parse(cmp.Or(c.Endpoint, defaultEndpoint))
	if err != nil || base.Host == "" {
		return errors.New("HF_ENDPOINT is not a URL: set it to one such as " + defaultEndpoint)
	}
	err = c.get(ctx, w, base.JoinPath(m.Repo, "resolve", m.Revision, f.Name), f)
	if errors.Is(err, errNotFound) {
		// Some mirrors keep only the newest commit. The checksum still decides.
		err = c.get(ctx, w, base.JoinPath(m.Repo, "resolve", "main", f.Name), f)
	}
	if err != nil {
		return fmt.Errorf("download %s from %s: %w: try again, or set HF_ENDPOINT to a mirror", f.Name, base.Redacted(), err)
	}
	return nil
}

func (c Client) get(ctx context.Context, w io.Writer, address *url.URL, f File) error {
	// A deadline for the whole file would fail slow links, so only silence counts.
	stall := cmp.Or(c.Stall, defaultStall)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(fmt.Errorf("stalled: no data for %s", stall)) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return errNotFound
	default:
		return fmt.Errorf("the server answered %s", response.Status)
	}

	advance, finish := c.track(f)
	defer finish()
	arrivals := onWrite(func(n int) {
		watchdog.Reset(stall)
		advance(n)
	})
	if err := f.copyChecked(io.MultiWriter(w, arrivals), response.Body); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// onWrite is a writer that only reports how many bytes it was given.
type onWrite func(n int)

func (report onWrite) Write(p []byte) (int, error) {
	report(len(p))
	return len(p), nil
}
