package cluster

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/singleflight"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/memscope/memscope/dataplane/internal/fair"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/internal/apikey"
	"github.com/memscope/memscope/internal/retention"
)

const (
	// verdictLife is how long a token whose Pod or ServiceAccount is gone may go unnoticed here.
	verdictLife = 5 * time.Second
	// renewalTimeout is all that a hanging API server adds to a request with a known token.
	renewalTimeout = time.Second
	// verdictKeptFor is how long a verdict may stand in while the API server is away.
	verdictKeptFor = time.Hour
	maxVerdicts    = 16384
	// maxReviews at once keeps a flood of forged tokens from becoming one of the API server.
	// Scopes take turns at them, and policies share one turn.
	maxReviews = 8
)

// claims are what a ServiceAccount's token says of itself.
type claims struct {
	Subject string `json:"sub"`
	Expiry  int64  `json:"exp"`
}

func (c claims) expires() time.Time { return time.Unix(c.Expiry, 0) }

// readClaims reports whether a token is a JWT. It checks no signature.
func readClaims(token string) (c claims, ok bool) {
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 3 {
		return c, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	return c, err == nil && json.Unmarshal(payload, &c) == nil
}

// tokens asks Kubernetes whose each token is.
type tokens struct {
	live    client.Writer
	places  *fair.Places
	reviews singleflight.Group
	// verdicts holds only those in favour, so that forged tokens cannot push them out.
	verdicts *cache.LRUExpireCache
}

type verdict struct {
	username string
	// The verdict is used until due, and until lapses if no other can be had.
	due, lapses time.Time
}

func newTokens(live client.Writer) *tokens {
	return &tokens{live: live, places: fair.NewPlaces(maxReviews), verdicts: cache.NewLRUExpireCache(maxVerdicts)}
}

// identify returns the name of a token's owner, or none if the token is not valid. It remembers the answer briefly.
func (t *tokens) identify(ctx context.Context, token string, expires time.Time) (string, error) {
	id := apikey.Hash(token)
	found, _ := t.verdicts.Get(id)
	last, _ := found.(verdict)
	if time.Now().Before(last.due) {
		return last.username, nil
	}
	username, err, _ := t.reviews.Do(id, func() (any, error) {
		next, err := t.renew(context.WithoutCancel(ctx), token, last)
		if next.due = time.Now().Add(verdictLife); next.username == "" {
			t.verdicts.Remove(id)
		} else {
			t.verdicts.Add(id, next, min(time.Until(next.lapses), time.Until(expires)))
		}
		return next.username, err
	})
	return username.(string), err
}

// renew lets a known token skip the queue of strangers, and keeps its verdict while the API server is away.
func (t *tokens) renew(ctx context.Context, token string, last verdict) (next verdict, err error) {
	next.lapses = time.Now().Add(verdictKeptFor)
	if last.username == "" {
		next.username, err = t.review(ctx, token)
		return next, err
	}
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	switch next.username, err = t.ask(ctx, token); {
	case err == nil:
		return next, nil
	case apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err): // which is no outage, and would not pass
		return next, unchecked(err)
	}
	logr.FromContextOrDiscard(ctx).Error(err, "a token cannot be checked again, and its last verdict stands", "username", last.username)
	return last, nil
}

// review is identify with no memory.
func (t *tokens) review(ctx context.Context, token string) (username string, err error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	if err = t.places.Take(ctx); err == nil {
		defer t.places.Release()
		username, err = t.ask(ctx, token)
	}
	if err != nil {
		return "", unchecked(err)
	}
	return username, nil
}

func unchecked(err error) error {
	return fault.Wrap(err, fault.Unavailable, "the token cannot be checked with Kubernetes")
}

func (t *tokens) ask(ctx context.Context, token string) (string, error) {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{retention.Audience}}}
	err := t.live.Create(ctx, review)
	// An authenticator that knows nothing of audiences passes a token and leaves this list empty.
	if err != nil || !review.Status.Authenticated || !slices.Contains(review.Status.Audiences, retention.Audience) {
		return "", err
	}
	return review.Status.User.Username, nil
}
