package service

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// model is an embedding model as a scope holds its vectors.
type model struct {
	Name       string      `json:"model"`
	Dimensions int         `json:"dimensions"`
	Space      store.Space `json:"space,omitempty"`
}

// pin is the body of the record that names the models of a scope's vectors. It is zero until the scope stores a vector.
type pin struct {
	// model is the scope's first, whose space is the zero one.
	model
	// Current, if set, has taken its place.
	Current *model `json:"current,omitempty"`
	// Next is the one that a re-embedding is filling in.
	Next *model `json:"next,omitempty"`
	// Copies says that a re-embedding has begun, so that some vectors may be kept in copies of chunks.
	Copies bool `json:"copies,omitempty"`
	// Withheld names the model of a re-embedding that was cancelled or failed, which does not begin again by itself.
	Withheld string `json:"withheld,omitempty"`

	read time.Time
}

// inUse returns the model that recall searches with.
func (p pin) inUse() model {
	if p.Current != nil {
		return *p.Current
	}
	return p.model
}

// spaces returns those in which each text must get a vector.
func (p pin) spaces() []store.Space {
	if p.Next != nil {
		return []store.Space{p.inUse().Space, p.Next.Space}
	}
	return []store.Space{p.inUse().Space}
}

// modelOf derives the space from the model, so that replicas that race can never give two models one.
func (p pin) modelOf(name string, dimensions int) model {
	m := model{Name: name, Dimensions: dimensions}
	if p.Name != "" && m != p.model {
		m.Space = store.Space(digest(fmt.Appendf(nil, "%d %s", dimensions, name)))
	}
	return m
}

// pinRef is that of the pin. gapsRef marks a scope that holds texts which were written while it had no embedder.
func pinRef() store.Ref  { return store.Ref{Kind: memory.KindPin} }
func gapsRef() store.Ref { return store.Ref{Kind: memory.KindPin, ID: "gaps"} }

// recipeRef is apart from the pin, so that any replica may store it without undoing a step of a re-embedding.
func recipeRef(name string) store.Ref {
	return store.Ref{Kind: memory.KindPin, ID: memory.ID("recipe " + digest([]byte(name)))}
}

// pinned reads the pin from the store, where every replica sees it.
func (s *Scope) pinned(ctx context.Context) (pin, error) {
	read := time.Now()
	stored, err := fetch[pin](ctx, s, pinRef())
	stored.body.read = read
	return stored.body, err
}

func (s *Scope) putBody(ctx context.Context, ref store.Ref, body []byte) error {
	return s.store.Put(ctx, store.Write{Records: []store.Record{{Ref: ref, Time: s.now(), Body: body}}})
}

// editPin stores the pin if edit reports a change, and returns it.
func (s *Scope) editPin(ctx context.Context, edit func(*pin) bool) (pin, error) {
	unlock, err := s.lock(ctx, store.Ref{Kind: memory.KindPin, ID: "pin"})
	if err != nil {
		return pin{}, err
	}
	defer unlock()
	held, err := s.pinned(ctx)
	if err != nil || !edit(&held) {
		return held, err
	}
	return held, s.putBody(ctx, pinRef(), encode(held))
}

// pinFirst pins a scope's first model, unless another write has just done so, and returns the pin.
func (s *Scope) pinFirst(ctx context.Context, first model) (pin, error) {
	gaps, err := s.predatesEmbedder(ctx)
	if err == nil && gaps {
		err = s.putOnce(ctx, gapsRef(), []byte("{}"))
		defer s.service.runs.DueIn(s, 0)
	}
	if err == nil {
		err = s.keepRecipe(ctx, first.Name)
	}
	if err != nil {
		return pin{}, err
	}
	return s.editPin(ctx, func(p *pin) bool {
		if p.Name != "" {
			return false
		}
		p.model = first
		return true
	})
}

// predatesEmbedder reports whether a scope has no pin, and yet texts that wait for no vector.
// The pin is read last, since a first write stores it before its texts.
func (s *Scope) predatesEmbedder(ctx context.Context) (bool, error) {
	texts, err := s.store.Count(ctx, store.Of(memory.KindMessage, memory.KindMemory))
	if err != nil || texts == 0 {
		return false, err
	}
	pending, err := s.store.Count(ctx, pendingIn(""))
	if err != nil || pending >= texts {
		return false, err
	}
	held, err := s.pinned(ctx)
	return held.Name == "", err
}

// keepRecipe stores how the scope's embedder is reached, for when its settings name another.
func (s *Scope) keepRecipe(ctx context.Context, name string) error {
	if s.settings.Recipe == nil {
		return nil
	}
	return s.putOnce(ctx, recipeRef(name), s.settings.Recipe())
}

// putOnce stores a body, unless it is stored already.
func (s *Scope) putOnce(ctx context.Context, ref store.Ref, body []byte) error {
	stored, err := s.store.Get(ctx, ref)
	if err = ignoreMissing(err); err != nil || bytes.Equal(stored.Body, body) {
		return err
	}
	return s.putBody(ctx, ref, body)
}
