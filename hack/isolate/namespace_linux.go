package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// inside, as the first argument, marks the copy of this program that runs in the namespace.
const inside = "--inside"

func isolate(command []string) error {
	// The signal on a parent's death belongs to a thread, at both ends.
	runtime.LockOSThread()

	if command[0] == inside {
		if err := raiseLoopback(); err != nil || len(command) == 1 {
			return err
		}
		return become(command[1:])
	}

	// Try with no command first: AppArmor can grant the namespace and then
	// deny the right to configure it.
	if output, err := inNamespace(nil).CombinedOutput(); err != nil {
		return runDirectly(command, fmt.Errorf("no network namespace: %w %s", err, bytes.TrimSpace(output)))
	}
	return supervise(inNamespace(command))
}

func inNamespace(command []string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", append([]string{inside}, command...)...) //nolint:noctx // Signals end it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: unix.SIGKILL}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	return cmd
}

// supervise runs cmd, passes signals on to it, and exits as it did.
func supervise(cmd *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for {
		select {
		case received := <-signals:
			_ = cmd.Process.Signal(received) // It fails only once the command has ended.
		case err := <-exited:
			if code := cmd.ProcessState.ExitCode(); code > 0 {
				os.Exit(code)
			}
			return err
		}
	}
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open a socket: %w", err)
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return fmt.Errorf("bring up loopback: %w", err)
	}
	return nil
}
