//go:build !linux

package main

import "errors"

func isolate(command []string) error {
	return runDirectly(command, errors.New("only Linux has network namespaces"))
}
