package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// entry is a file's place in the cache: its content, the link that names it in a commit, and the lock for writing both.
type entry struct {
	file             File
	blob, link, lock string
}

func (c Client) entry(m Model, f File) entry {
	repo := "models--" + strings.ReplaceAll(m.Repo, "/", "--")
	return entry{
		file: f,
		blob: filepath.Join(c.Cache, repo, "blobs", f.Blob),
		link: filepath.Join(c.Cache, repo, "snapshots", m.Revision, f.Name),
		lock: filepath.Join(c.Cache, ".locks", repo, f.Blob+".lock"),
	}
}

// find returns the path of the checked file, or fs.ErrNotExist.
// The blob alone will do, since other tools may have fetched it for another commit.
func (e entry) find() (string, error) {
	for _, path := range []string{e.blob, e.link} {
		switch err := e.file.check(path); {
		case err == nil:
			return path, nil
		case !errors.Is(err, fs.ErrNotExist):
			return "", fmt.Errorf("%w: delete that file to download it again", err)
		}
	}
	return "", fs.ErrNotExist
}

// fill downloads a missing entry, unless another process gets there first.
func (c Client) fill(ctx context.Context, m Model, e entry) (string, error) {
	if c.Offline {
		return "", fmt.Errorf("%s is not in %s, and HF_HUB_OFFLINE forbids a download: unset it", e.file.Name, c.Cache)
	}
	lock, err := c.acquire(ctx, e)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	if path, err := e.find(); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	if err := e.write(func(w io.Writer) error { return c.download(ctx, w, m, e.file) }); err != nil {
		return "", err
	}
	return e.blob, nil
}

func (c Client) acquire(ctx context.Context, e entry) (*flock.Flock, error) {
	for _, path := range []string{e.lock, e.blob, e.link} {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, fmt.Errorf("%w: set HF_HOME to a writable folder", err)
		}
	}
	lock := flock.New(e.lock, flock.SetPermissions(0o664))
	held, err := lock.TryLock()
	if err == nil && !held {
		c.say("Waiting for another process to download %s", e.file.Name)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", e.lock, err)
	}
	return lock, nil
}

// write stores what produce writes, so that a reader sees all of it or nothing. The caller holds the lock.
func (e entry) write(produce func(io.Writer) error) error {
	// One fixed name, so that killed downloads do not pile up.
	partial, err := os.Create(e.blob + ".incomplete")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	if err := errors.Join(produce(partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), e.blob); err != nil {
		return err
	}
	// The link is only for other tools, and some file systems have no links.
	if target, err := filepath.Rel(filepath.Dir(e.link), e.blob); err == nil {
		_ = os.Symlink(target, e.link)
	}
	return nil
}
