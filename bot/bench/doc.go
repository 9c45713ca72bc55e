// Package bench times the real binary through each interface that people use,
// and prints each figure beside a baseline from the same run. docs/performance.md
// has the command and the method.
package bench
