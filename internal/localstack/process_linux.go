package localstack

import "syscall"

// childAttributes ties a child's life to ours. A process group of its own
// keeps Ctrl-C from it, so that the servers can be stopped in order.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
