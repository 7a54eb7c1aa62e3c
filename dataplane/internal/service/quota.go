package service

import (
	"context"
	"errors"

	"github.com/memscope/memscope/dataplane/internal/census"
	"github.com/memscope/memscope/dataplane/internal/fault"
)

// reserve makes room for new records, or refuses them. Call done once they are stored, or have failed to be.
func (s *Scope) reserve(ctx context.Context, records int64) (done func(), _ error) {
	limit := s.settings.MaxRecords
	if limit == 0 || records == 0 {
		return func() {}, nil
	}
	known, found := s.service.censuses.Load(s.settings.Name)
	if !found {
		known, _ = s.service.censuses.LoadOrStore(s.settings.Name, census.New())
	}
	done, err := known.(*census.Census).Reserve(ctx, records, limit, func(ctx context.Context) (int64, error) {
		size, err := Measure(ctx, s.store, "")
		return size.Records(), err
	})
	if errors.Is(err, census.ErrFull) {
		return nil, fault.New(fault.Forbidden, "scope %q has a quota of %d records, and no room for %d more: "+
			"delete some sessions, messages, memories or workflows, or have the quota raised", s.settings.Name, limit, records)
	}
	return done, err
}

// checkRoom refuses a long write at its start, and not halfway. Its parts still reserve their own room.
func (s *Scope) checkRoom(ctx context.Context, records int64) error {
	done, err := s.reserve(ctx, records)
	if err == nil {
		done()
	}
	return err
}
