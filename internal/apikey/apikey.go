// Package apikey makes the keys that open a scope, and the hashes by which the data plane knows them.
package apikey

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// New returns a random key. The prefix lets secret scanners recognise one.
func New() string {
	return "msk_" + rand.Text() + rand.Text()
}

// Hash returns the hex SHA-256 of a key. Keys are too random to guess, so a slow hash would add nothing.
// White space around the key is dropped, because editors and echo end a file with a newline.
func Hash(key string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(key)))
	return hex.EncodeToString(sum[:])
}
