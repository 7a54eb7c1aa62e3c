package hub

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultEndpoint = "https://huggingface.co"
	defaultStall    = time.Minute
)

// Client fills and reads a cache that it can share with the hub's own tools.
type Client struct {
	// Cache is the cache's folder.
	Cache string
	// Endpoint is the base URL of the hub or a mirror. Empty means the hub.
	Endpoint string
	// Offline forbids downloads.
	Offline bool
	// Stall is how long a download may go without a byte. Zero means a minute.
	Stall time.Duration
	// Progress is told how downloads are going. Nil means quiet.
	Progress io.Writer
}

// FromEnvironment reads the variables that the hub's own tools read, with the same meanings.
func FromEnvironment() (Client, error) {
	cache, err := cacheFolder()
	if err != nil {
		return Client{}, fmt.Errorf("find the cache of models: %w: set HF_HOME to a folder", err)
	}
	c := Client{
		Cache:    cache,
		Endpoint: os.Getenv("HF_ENDPOINT"),
		Offline:  slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
	}
	if text := os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"); text != "" {
		seconds, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return Client{}, fmt.Errorf("HF_HUB_DOWNLOAD_TIMEOUT is %q: set it to a whole number of seconds", text)
		}
		c.Stall = time.Duration(seconds) * time.Second
	}
	return c, nil
}

func cacheFolder() (string, error) {
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache")
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(caches, "huggingface"))
	folder := cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(home, "hub"))
	rest, inHome := strings.CutPrefix(filepath.ToSlash(folder), "~/")
	if !inHome {
		return folder, nil
	}
	user, err := os.UserHomeDir()
	return filepath.Join(user, rest), err
}
