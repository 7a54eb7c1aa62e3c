//go:build !linux

package localstack

import "syscall"

// childAttributes leaves a child in our process group: with no way to tie its
// life to ours, Ctrl-C at least reaches it.
func childAttributes() *syscall.SysProcAttr { return nil }
