package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/memscope/memscope/api/v1alpha1"
	memscope "github.com/memscope/memscope/client"
	"github.com/memscope/memscope/internal/pause"
	"github.com/memscope/memscope/internal/tenant"
)

// askAgain is the pause of an app whose scope is not awake yet.
const askAgain = 10 * time.Millisecond

// appOf returns a client made from a scope's Secret, which does not retry.
func (c *crowd) appOf(ctx context.Context, scope *v1alpha1.MemoryScope) (*memscope.Client, error) {
	secret := &corev1.Secret{}
	if err := c.api.Get(ctx, client.ObjectKey{Namespace: scope.Namespace, Name: scope.Name + "-memscope"}, secret); err != nil {
		return nil, err
	}
	return memscope.New(memscope.Options{URL: string(secret.Data["url"]), Token: string(secret.Data["token"]), IgnoreEnvironment: true, Tries: 1})
}

// storedSession is what each scope in use holds.
func storedSession() session { return corpusOf(messagesPerSession).session(0) }

func (c *crowd) fill(ctx context.Context, scope *v1alpha1.MemoryScope) error {
	app, err := c.appOf(ctx, scope)
	if err != nil {
		return err
	}
	stored := storedSession()
	batch := memscope.MessageBatch{UserID: stored.user}
	for _, m := range stored.messages {
		batch.Messages = append(batch.Messages, memscope.MessageDraft{ID: m.ID, Role: m.Role, Content: m.Content, Timestamp: m.Timestamp})
	}
	return untilAnswered(ctx, func() error {
		_, err := app.AddMessages(ctx, stored.id, batch)
		return err
	})
}

// wakeUps wakes scopes one at a time, and times each until a recall has found its messages.
func (c *crowd) wakeUps(ctx context.Context) (rows []row, _ error) {
	sleepers := c.active[:len(c.idle)]
	if err := eachScope(ctx, sleepers, appliers, func(ctx context.Context, scope *v1alpha1.MemoryScope) error {
		return errors.Join(c.setState(ctx, scope, v1alpha1.StateInactive), c.awaitReason(ctx, scope, "Hibernating"))
	}); err != nil {
		return nil, err
	}
	for _, way := range []struct {
		name   string
		scopes []*v1alpha1.MemoryScope
	}{{"from setting spec.state to Active until a recall answers", sleepers}, {"an idle scope's first recall", c.idle}} {
		var taken timings
		for _, scope := range way.scopes {
			took, err := c.wakeUp(ctx, scope)
			if err != nil {
				return nil, fmt.Errorf("waking %s/%s: %w", scope.Namespace, scope.Name, err)
			}
			taken = append(taken, took)
		}
		rows = append(rows,
			row{Measure: way.name + ", p50", Ours: taken.percentile(50), Unit: "ms"},
			row{Measure: way.name + ", slowest of " + count(len(taken)), Ours: taken.percentile(100), Unit: "ms"})
	}
	return rows, nil
}

func (c *crowd) wakeUp(ctx context.Context, scope *v1alpha1.MemoryScope) (time.Duration, error) {
	app, err := c.appOf(ctx, scope)
	if err != nil {
		return 0, err
	}
	if state, err := c.tenants.State(ctx, scope.Status.Tenant); state != tenant.Inactive {
		return 0, errors.Join(err, fmt.Errorf("its tenant is %q beforehand", state))
	}
	query, began := storedSession().messages[0].Content, time.Now()
	if scope.Spec.State == v1alpha1.StateInactive {
		if err := c.setState(ctx, scope, v1alpha1.StateActive); err != nil {
			return 0, err
		}
	}
	var recalled memscope.Recalled
	err = untilAnswered(ctx, func() (err error) {
		recalled, err = app.Recall(ctx, memscope.RecallRequest{Query: query})
		return err
	})
	if err == nil && len(recalled.Results) == 0 {
		err = errors.New("its first answer is empty")
	}
	return time.Since(began), err
}

func (c *crowd) setState(ctx context.Context, scope *v1alpha1.MemoryScope, state v1alpha1.ScopeState) error {
	return c.api.Patch(ctx, scope, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"state": %q}}`, state)))
}

// untilAnswered gives up after a minute.
func untilAnswered(ctx context.Context, request func() error) error {
	for began := time.Now(); ; {
		if err := request(); err == nil || time.Since(began) > time.Minute {
			return err
		}
		if err := pause.For(ctx, askAgain); err != nil {
			return err
		}
	}
}
