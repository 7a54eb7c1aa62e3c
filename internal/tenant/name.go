// Package tenant names and administers the Weaviate tenants that store scopes.
// The operator and the data plane share it, so that they agree on names and on the collection.
package tenant

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// DefaultInstall is the id of an install that names none.
const DefaultInstall = "memscope"

const (
	maxNameLength = 64 // Weaviate's limit
	hashLength    = 20 // 80 bits: too many to search for a scope name that lands on another team's tenant
)

// Name returns the tenant of a scope. It depends on no UID, so a scope that is applied again finds its data.
// The readable prefix is ambiguous (a-b/c and a/b-c); the hash is not.
func Name(install, namespace, name string) string {
	sum := sha256.Sum256([]byte(install + "\x00" + namespace + "\x00" + name))
	prefix := strings.ReplaceAll(namespace+"-"+name, ".", "_")
	prefix = prefix[:min(len(prefix), maxNameLength-hashLength-1)]
	return prefix + "-" + hex.EncodeToString(sum[:])[:hashLength]
}
