package standalone

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/apikey"
)

const minKeyLength = 16

// loadKeys returns the hashes of the keys in DIR/NAMESPACE/NAME/token, one to a line, and makes a key if the
// file is missing. The folder has the shape of a mounted connection Secret, so one can be used as it is.
func loadKeys(dir string, scope *v1alpha1.MemoryScope, log logr.Logger) ([]string, error) {
	path := filepath.Join(dir, scope.Namespace, scope.Name, "token")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		content = []byte(apikey.New() + "\n")
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.WriteFile(path, content, 0o600)
		}
	}
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return nil, fmt.Errorf("reading or creating its key: %w", err)
	}

	var hashes []string
	for line := range strings.FieldsFuncSeq(string(content), func(r rune) bool { return r == '\n' || r == '\r' }) {
		key := strings.TrimSpace(line)
		if key == "" {
			continue
		}
		if len(key) < minKeyLength || strings.ContainsAny(key, " \t") {
			return nil, fmt.Errorf("%s has a line that is not a key: a key is at least %d characters, with no spaces", path, minKeyLength)
		}
		hashes = append(hashes, apikey.Hash(key))
	}
	if len(hashes) == 0 {
		return nil, fmt.Errorf("%s is empty: write a key in it, or remove it to have one made", path)
	}
	log.Info("requests need a key", "scope", scope.Namespace+"/"+scope.Name, "file", path)
	return hashes, nil
}
