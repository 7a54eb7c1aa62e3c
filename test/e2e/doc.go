// Package e2e tests the built bin/memscope as its users run it: alone, and in a cluster.
package e2e
