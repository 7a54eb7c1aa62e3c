// Package hub gets a model's files from the Hugging Face hub, its cache or a folder, and proves them intact.
package hub

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Model pins the files of one commit of a repository.
type Model struct {
	Repo     string // "owner/name"
	Revision string
	Files    []File
}

// File pins one file's content.
type File struct {
	Name   string
	Size   int64
	SHA256 string
	// Blob is the name that the hub's cache gives this content: its ETag.
	Blob string
}

// Paths says where each file is, by its name.
type Paths map[string]string

// InFolder finds the model's files in dir and checks them.
func InFolder(dir string, m Model) (Paths, error) {
	paths := Paths{}
	for _, f := range m.Files {
		paths[f.Name] = filepath.Join(dir, f.Name)
		if err := f.check(paths[f.Name]); err != nil {
			return nil, fmt.Errorf("%w: copy %s there from %s/%s/tree/%s", err, f.Name, defaultEndpoint, m.Repo, m.Revision)
		}
	}
	return paths, nil
}

// Fetch finds the model's files in the cache, downloads those that are missing, and checks them all.
// A cache that holds them all is only read.
func (c Client) Fetch(ctx context.Context, m Model) (Paths, error) {
	paths := Paths{}
	for _, f := range m.Files {
		entry := c.entry(m, f)
		path, err := entry.find()
		if errors.Is(err, fs.ErrNotExist) {
			path, err = c.fill(ctx, m, entry)
		}
		if err != nil {
			return nil, err
		}
		paths[f.Name] = path
	}
	return paths, nil
}

func (f File) check(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := f.copyChecked(io.Discard, file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// copyChecked copies src to dst, and fails unless it was exactly the pinned content.
func (f File) copyChecked(dst io.Writer, src io.Reader) error {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(dst, hash), io.LimitReader(src, f.Size+1))
	switch sum := hex.EncodeToString(hash.Sum(nil)); {
	case err != nil:
		return err
	case size < f.Size:
		return fmt.Errorf("cut short at %d of %d bytes", size, f.Size)
	case size > f.Size:
		return fmt.Errorf("longer than the expected %d bytes", f.Size)
	case sum != f.SHA256:
		return fmt.Errorf("corrupt: its SHA-256 is %s, not %s", sum, f.SHA256)
	}
	return nil
}
