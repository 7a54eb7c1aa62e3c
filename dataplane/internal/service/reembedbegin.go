package service

import (
	"context"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
)

// Reembed begins to give every text a vector of the model that the scope's settings name, unless that is under way.
// A change of model begins it too. This is for after a cancellation, or for texts that the model once rejected.
func (s *Scope) Reembed(ctx context.Context) (memory.Workflow, error) {
	if err := s.permitWhole(); err != nil {
		return memory.Workflow{}, err
	}
	configured, err := s.configured(ctx)
	if err == nil && configured == nil {
		err = fault.New(fault.Conflict, "scope %q uses keywords only: give it a provider in spec.embedding", s.settings.Name)
	}
	if err != nil {
		return memory.Workflow{}, err
	}
	if err := s.withhold(ctx, ""); err != nil {
		return memory.Workflow{}, err
	}
	r, err := s.underWayTo(ctx, configured.Model())
	if err == nil && r == nil {
		r, err = s.beginReembedding(ctx, configured.Model())
	}
	if err != nil {
		return memory.Workflow{}, err
	}
	s.service.runs.DueIn(s, 0)
	return r.shown(), nil
}

// followModel makes the scope's re-embedding agree with its settings, and returns the one that is under way, if any.
func (s *Scope) followModel(ctx context.Context) (*run, error) {
	_, wanted, err := s.wanted(ctx)
	if err != nil && wanted == "" {
		return nil, nil // Requests report it, and other runs need no embedder.
	}
	if r, err := s.underWayTo(ctx, wanted); err != nil || r != nil {
		return r, err
	}
	held, err := s.editPin(ctx, func(p *pin) bool {
		stale := p.Withheld != "" && p.Withheld != wanted
		if stale {
			p.Withheld = ""
		}
		return stale
	})
	if err != nil {
		return nil, err
	}
	needed, err := s.needsReembedding(ctx, held, wanted)
	switch {
	case err != nil:
	case needed && held.Withheld == "":
		return s.beginReembedding(ctx, wanted)
	case held.Next != nil:
		err = s.dropNext(ctx) // after a cancellation that was cut short
	}
	return nil, err
}

// underWayTo returns the re-embedding that is under way to a model, if any. One to another model is ended.
func (s *Scope) underWayTo(ctx context.Context, wanted string) (*run, error) {
	r, err := s.loadRun(ctx, memory.TypeReembed)
	switch {
	case err != nil || r == nil || r.ended():
		return nil, err
	case r.state.Reembedding.To.Name != wanted:
		return nil, r.abandon(ctx, "the scope's model has changed again")
	}
	return r, nil
}

// needsReembedding also stores what a later call needs to know of the present settings.
func (s *Scope) needsReembedding(ctx context.Context, held pin, wanted string) (bool, error) {
	switch {
	case held.Name == "" && wanted == "":
		return false, nil
	case held.Name == "":
		return s.predatesEmbedder(ctx)
	case wanted == "":
		return false, s.putOnce(ctx, gapsRef(), []byte("{}"))
	case wanted != held.inUse().Name:
		return true, nil
	}
	if err := s.keepRecipe(ctx, wanted); err != nil {
		return false, err
	}
	gaps, err := fetch[struct{}](ctx, s, gapsRef())
	return gaps.exists(), err
}

func (s *Scope) beginReembedding(ctx context.Context, wanted string) (*run, error) {
	held, err := s.pinned(ctx)
	if err != nil {
		return nil, err
	}
	fresh := s.newRun(memory.TypeReembed, memory.TypeReembed, runState{Reembedding: &reembedding{To: model{Name: wanted}}})
	fresh.workflow.Metadata = memory.Metadata(encode(struct {
		From string `json:"from,omitempty"`
		To   string `json:"to"`
	}{held.inUse().Name, wanted}))
	r, err := s.ensureRun(ctx, fresh)
	if err != nil || r != fresh {
		return r, err
	}
	return r, s.audit(ctx, s.operation("", "", audit.WorkflowCreated.With(audit.Data{"workflow_id": r.workflow.ID, "status": r.workflow.Status})))
}

// withhold keeps a re-embedding to a model from beginning by itself or, with no name, lets any.
func (s *Scope) withhold(ctx context.Context, name string) error {
	_, err := s.editPin(ctx, func(p *pin) (changed bool) {
		changed, p.Withheld = p.Withheld != name, name
		return changed
	})
	return err
}

// dropNext takes back a re-embedding that has not switched. The copies that it has filled stay, and serve a later one.
func (s *Scope) dropNext(ctx context.Context) error {
	var dropped *model
	_, err := s.editPin(ctx, func(p *pin) bool {
		dropped, p.Next = p.Next, nil
		return dropped != nil
	})
	if err != nil || dropped == nil {
		return err
	}
	return s.deleteInOrder(ctx, chunksWith(owedLabel(dropped.Space)))
}
