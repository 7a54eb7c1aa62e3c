package localstack

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ModuleRoot returns the nearest folder at or above the working directory that holds a go.mod.
func ModuleRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("found no go.mod: run this inside the memscope checkout")
}

// Binary returns the path of a program in the checkout's bin folder.
func Binary(name string) (string, error) {
	root, err := ModuleRoot()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is missing: run `make bin/%s`: %w", name, name, err)
	}
	return path, nil
}
