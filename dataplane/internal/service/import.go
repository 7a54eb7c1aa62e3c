package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/spool"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/archive"
)

const (
	// rememberedLines bounds the lines that a check compares with each other. A later repeat is caught when it is stored.
	rememberedLines = 100_000
	// progressLines is how many lines pass between two reports.
	progressLines = 200
)

// ImportOptions say how to import.
type ImportOptions struct {
	DryRun bool
	// IfAbsent is as if every memory's line said so.
	IfAbsent bool
	// Progress, if set, hears how many lines are stored, once all are checked.
	Progress func(done, total int64)
}

// Imported counts what an import adds.
type Imported struct {
	Sessions    int64 `json:"sessions"`
	Messages    int64 `json:"messages"`
	Memories    int64 `json:"memories"`
	Snapshots   int64 `json:"snapshots"`
	AuditEvents int64 `json:"audit_events"`
	Unchanged   int64 `json:"unchanged" doc:"The lines whose records were there already."`
	DryRun      bool  `json:"dry_run"`
	Workflows   int64 `json:"workflows"`
	Degraded    bool  `json:"degraded,omitempty" doc:"Some vectors are still to come."`
}

// Import adds an export's records to the scope. It reads the export twice: to check all of it, and then to store it.
// So a bad line or a missing end changes nothing. Running it again adds only what is missing.
func (s *Scope) Import(ctx context.Context, body io.Reader, options ImportOptions) (Imported, error) {
	if err := s.permitWhole(); err != nil {
		return Imported{}, err
	}
	if _, err := s.configured(ctx); err != nil && !errors.Is(err, errDown) {
		return Imported{}, err
	}
	quiet := s.For(s.caller)
	quiet.importing = true
	check := &importPass{
		Scope: quiet, ifAbsent: options.IfAbsent, seen: map[[16]byte][8]byte{}, users: map[memory.ID]memory.ID{}, parents: map[memory.ID]memory.ID{},
	}
	if options.DryRun {
		err := check.all(ctx, body)
		check.counts.DryRun = true
		return check.counts, err
	}
	kept, err := spool.New()
	if err != nil {
		return Imported{}, err
	}
	defer func() { _ = kept.Close() }()
	if err := check.all(ctx, io.TeeReader(body, kept)); err != nil {
		return Imported{}, err
	}
	counts := check.counts
	if counts.Unchanged < check.lines {
		event := audit.ScopeImported.With(audit.Data{"sessions": counts.Sessions, "messages": counts.Messages, "memories": counts.Memories})
		if err := s.audit(ctx, s.operation("", "", event)); err != nil {
			return Imported{}, err
		}
	}
	apply := &importPass{Scope: quiet, ifAbsent: options.IfAbsent, stores: true}
	err = apply.run(ctx, kept.Reader(), func() {
		if options.Progress != nil && apply.lines%progressLines == 0 {
			options.Progress(apply.lines, check.lines)
		}
	})
	counts.Degraded = apply.counts.Degraded
	return counts, err
}

// importPass is one reading of an export. It gathers lines of one sort, and checks or stores them together.
type importPass struct {
	*Scope
	stores, ifAbsent bool
	lines            int64
	counts           Imported
	// seen has a hash of each line by its record, users has each session's, and parents each workflow's. Only the check keeps them.
	seen           map[[16]byte][8]byte
	users, parents map[memory.ID]memory.ID

	session *importedSession
	// places names the lines that are gathered, which fill one of the lists below.
	places    []string
	kind      memory.Kind
	bytes     int
	messages  []messageLine
	memories  []memoryLine
	workflows []memory.Workflow
	records   []importedRecord
}

// all checks every line, and that the scope has room for what they add.
func (p *importPass) all(ctx context.Context, body io.Reader) error {
	if err := p.run(ctx, body, nil); err != nil {
		return err
	}
	return p.checkRoom(ctx, Size{p.counts.Sessions, p.counts.Messages, p.counts.Memories, p.counts.Workflows}.Records())
}

func (p *importPass) run(ctx context.Context, body io.Reader, advanced func()) error {
	for reader := archive.NewReader(body); ; p.lines++ {
		if advanced != nil {
			advanced()
		}
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return p.endSession(ctx)
		}
		if err != nil {
			return unreadable(err)
		}
		if err := p.take(ctx, line); err != nil {
			return err
		}
	}
}

func unreadable(err error) error {
	if bad, ok := errors.AsType[*archive.Error](err); ok {
		return fault.New(fault.Invalid, "%v", bad)
	}
	if code, _ := fault.Public(err); code != fault.Internal {
		return err
	}
	return fault.Wrap(err, fault.Malformed, "the export was cut off on its way, or paused for more than a minute")
}

func (p *importPass) take(ctx context.Context, line archive.Line) (err error) {
	kind := memory.Kind(line.Type)
	switch {
	case kind == memory.KindSession:
		err = p.endSession(ctx)
	case kind != p.kind || len(p.places) == memory.MaxBatch || p.bytes+len(line.Data) > memory.MaxRequestBytes/2:
		err = p.flush(ctx)
	}
	if err != nil {
		return err
	}
	p.kind, p.bytes = kind, p.bytes+len(line.Data)
	switch kind {
	case memory.KindSession:
		err = p.takeSession(ctx, line)
	case memory.KindMessage:
		err = p.takeMessage(line)
	case memory.KindMemory:
		err = p.takeMemory(line)
	case memory.KindWorkflow:
		err = p.takeWorkflow(line)
	case memory.KindAudit:
		err = p.takeAudit(line)
	case memory.KindSnapshot, memory.KindSnapshotMessage, memory.KindCompression, memory.KindSummary, memory.KindProgress:
		err = p.takeAttached(line)
	default:
		err = fault.New(fault.Invalid, "type %.40q is not one that an export holds", line.Type)
	}
	return fault.At(err, "%s", line.Place)
}

// gather reports whether a line is the first with its record, and if so counts it among those that are gathered.
func (p *importPass) gather(ref store.Ref, line archive.Line) (bool, error) {
	sum := sha256.Sum256(line.Data)
	earlier, repeated := p.seen[ref.Digest()]
	switch {
	case ref.ID == "" && ref.Kind != memory.KindSummary:
		return false, fault.New(fault.Invalid, "id is missing, and without one a second import would duplicate the %s", ref.Kind)
	case repeated && earlier != [8]byte(sum[:8]):
		return false, fault.New(fault.Conflict, "an earlier line has %s %q with other content", ref.Kind, ref.ID)
	case repeated:
		p.counts.Unchanged++
		return false, nil
	case !p.stores && len(p.seen) < rememberedLines:
		p.seen[ref.Digest()] = [8]byte(sum[:8])
	}
	p.places = append(p.places, line.Place)
	return true, nil
}

// flush checks or stores the lines that are gathered.
func (p *importPass) flush(ctx context.Context) (err error) {
	if len(p.places) == 0 {
		return nil
	}
	defer func() { p.places, p.bytes, p.messages, p.memories, p.workflows, p.records = nil, 0, nil, nil, nil, nil }()
	check, save := p.checkRecords, p.storeRecords
	switch p.kind {
	case memory.KindMessage:
		check, save = p.checkMessages, p.storeMessages
	case memory.KindMemory:
		check, save = p.checkMemories, p.storeMemories
	case memory.KindWorkflow:
		check, save = p.checkWorkflows, p.storeWorkflows
	}
	if !p.stores {
		return check(ctx)
	}
	if err = save(ctx); fault.Is(err, fault.Conflict) {
		// Somebody wrote since the check, and checking again names the very line.
		if exact := check(ctx); fault.Is(exact, fault.Conflict) {
			return exact
		}
	}
	return fault.At(err, "%s", cmp.Or(p.places...))
}
