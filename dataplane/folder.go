package dataplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/memscope/memscope/dataplane/internal/embed/local"
	"github.com/memscope/memscope/dataplane/internal/holder"
	"github.com/memscope/memscope/dataplane/internal/mcp"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/standalone"
	"github.com/memscope/memscope/internal/manifest"
	"github.com/memscope/memscope/internal/pause"
)

// noteLag is how long a folder may be locked with no note, or with that of a holder that was killed.
const noteLag = 2 * time.Second

// openFolder takes a data folder. A server takes it from a process that only holds it for an MCP client.
func (a assembly) openFolder(ctx context.Context, dir string) (*standalone.Folder, error) {
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout+5*time.Second)
	defer cancel()
	for asked, refuseAt := false, time.Now().Add(noteLag); ; {
		folder, err := standalone.OpenFolder(dir)
		if !errors.Is(err, standalone.ErrFolderInUse) || a.borrowed != nil {
			return folder, err
		}
		switch note, unread := holder.Read(dir); {
		case note.Secret != "":
			note.AskToYield(ctx)
			asked = true
		case asked && unread != nil: // A holder that is letting go has removed its note.
		case time.Now().After(refuseAt):
			return nil, err
		}
		if pause.For(ctx, 20*time.Millisecond) != nil {
			return nil, err
		}
	}
}

// loan is one run of the data plane for an MCP client.
type loan struct {
	// yield ends the run.
	yield func()
	// note and err are set before serving and ended are closed.
	note           holder.Note
	err            error
	serving, ended chan struct{}
}

// sharedFolder finds the process that holds a data folder, and makes that this one when there is none.
type sharedFolder struct {
	dir   string
	start func() *loan
	close func()

	mutex  sync.Mutex
	latest *loan
}

// shareFolder checks what it can at once, and begins to load the model.
func shareFolder(ctx context.Context, options Options) (*sharedFolder, error) {
	options.Listen, options.Serving = "127.0.0.1:0", nil
	dir, err := options.dataDir()
	if err := cmp.Or(err, options.check()); err != nil {
		return nil, err
	}
	f := &sharedFolder{dir: dir}
	ctx, cancel := context.WithCancel(ctx)
	var runs sync.WaitGroup
	f.close = func() { cancel(); runs.Wait() }
	f.start = func() *loan {
		ctx, yield := context.WithCancel(ctx)
		l, options := &loan{yield: yield, serving: make(chan struct{}), ended: make(chan struct{})}, options
		options.borrowed, options.Serving = l, func(string) { close(l.serving) }
		runs.Go(func() {
			defer close(l.ended)
			defer yield()
			if l.err = Run(ctx, options); l.err != nil && ctx.Err() == nil && !errors.Is(l.err, standalone.ErrFolderInUse) {
				options.Log.Error(l.err, "cannot serve from the data folder; each call will try again")
			}
		})
		return l
	}
	f.latest = f.start()
	return f, nil
}

// check finds the mistakes that Run would, short of opening anything.
func (o Options) check() error {
	o, err := o.complete()
	if err != nil {
		return err
	}
	models, err := scopes.NewModels(o.Embedding, local.Options{})
	if err != nil {
		return err
	}
	models.Close()
	_, err = manifest.Load(o.Manifests...)
	return err
}

// current returns the run that is under way, or a new one, or nil while another process holds the folder.
func (f *sharedFolder) current() *loan {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	select {
	case <-f.latest.ended:
	default:
		return f.latest
	}
	// A run would find that out too, but only after it had read the manifests and opened a port.
	folder, err := standalone.OpenFolder(f.dir)
	if errors.Is(err, standalone.ErrFolderInUse) {
		return nil
	}
	if err == nil {
		_ = folder.Close() // It has opened no store.
	}
	f.latest = f.start()
	return f.latest
}

// holder trusts a note only after it has found the folder locked, since one that was killed leaves its note behind.
func (f *sharedFolder) holder(ctx context.Context) (holder.Note, error) {
	if l := f.current(); l != nil {
		select {
		case <-ctx.Done():
			return holder.Note{}, ctx.Err()
		case <-l.serving:
			return l.note, nil
		case <-l.ended:
		}
		if l.err != nil && !errors.Is(l.err, standalone.ErrFolderInUse) {
			return holder.Note{}, l.err
		}
	}
	note, err := holder.Read(f.dir)
	if err != nil {
		return note, fmt.Errorf("%w: another memscope is using %s, and has not said where it listens: give its address in --url", mcp.ErrNotYet, f.dir)
	}
	return note, nil
}
