//go:build !linux

package bot

func unmapProgram() {}
