package service

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// spending is the body of a record that says what one process has spent on a scope's embeddings. It is a running
// total with one writer, so storing it needs no compare-and-set, and storing it twice counts nothing twice.
type spending struct {
	ID      memory.ID `json:"id"`
	Tokens  int64     `json:"tokens"`
	Dollars float64   `json:"dollars"`
}

// meter holds this process's usage, by the scope's name. The zero value is ready for use.
type meter struct {
	// flushing keeps an older total from overtaking a newer one.
	flushing sync.Mutex

	mutex  sync.Mutex
	totals map[string]spending
	// due has the scopes whose total is ahead of their record.
	due map[string]*Scope
}

// Spend adds to a scope's embedding usage. It does no I/O.
type Spend func(tokens int64, dollars float64)

// Spend is what the scope gives its embedder.
func (s *Scope) Spend(tokens int64, dollars float64) {
	m := &s.service.meter
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.totals == nil {
		m.totals, m.due = map[string]spending{}, map[string]*Scope{}
	}
	total, known := m.totals[s.settings.Name]
	if !known {
		total.ID = memory.ID(rand.Text())
	}
	total.Tokens, total.Dollars = total.Tokens+tokens, total.Dollars+dollars
	m.totals[s.settings.Name], m.due[s.settings.Name] = total, s
}

// FlushUsage stores the totals that have grown. One that cannot be stored stays due.
func (s *Service) FlushUsage(ctx context.Context) error {
	m := &s.meter
	m.flushing.Lock()
	defer m.flushing.Unlock()
	m.mutex.Lock()
	due := maps.Clone(m.due)
	m.mutex.Unlock()

	var group errgroup.Group
	group.SetLimit(8)
	for name, scope := range due {
		group.Go(func() error {
			total := m.total(name)
			if total.ID == "" {
				return nil
			}
			record := store.Record{Ref: store.Ref{Kind: memory.KindUsage, ID: total.ID}, Time: scope.now(), Body: encode(total)}
			if err := scope.putRecords(ctx, record); err != nil {
				return fmt.Errorf("scope %q: %w", name, err)
			}
			m.settle(name, total)
			return nil
		})
	}
	return group.Wait()
}

func (m *meter) forget(name string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.totals, name)
	delete(m.due, name)
}

func (m *meter) total(name string) spending {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.totals[name]
}

func (m *meter) settle(name string, stored spending) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.totals[name] == stored {
		delete(m.due, name)
	}
}

// spent adds up every process's total. This one's comes from memory, which is ahead of its record.
func (s *Scope) spent(ctx context.Context) (spending, error) {
	sum := s.service.meter.total(s.settings.Name)
	err := walk(ctx, s, store.Of(memory.KindUsage), func(other spending, _ store.Entry) error {
		if other.ID != sum.ID {
			sum.Tokens, sum.Dollars = sum.Tokens+other.Tokens, sum.Dollars+other.Dollars
		}
		return nil
	})
	return sum, err
}
