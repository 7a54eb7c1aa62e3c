// Isolate runs a command in a network namespace of its own, where only
// loopback exists. Weaviate binds two of its ports on every interface, and
// this keeps them, and every other server of a test, off the network.
//
//	isolate COMMAND [ARG]...
//	go test -exec $PWD/bin/isolate ./...
//
// Where the system offers no such namespace, it says so and runs the command directly.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: isolate COMMAND [ARG]...")
		os.Exit(2)
	}
	if err := isolate(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "isolate:", err)
		os.Exit(1)
	}
}

// runDirectly is the way out where no namespace can be had, for the given cause.
func runDirectly(command []string, cause error) error {
	fmt.Fprintf(os.Stderr, "isolate: running on the host's network: %v\n", cause)
	return become(command)
}

// become replaces this process with the command.
func become(command []string) error {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, command, os.Environ())
}
