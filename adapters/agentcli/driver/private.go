package driver

import (
	"os"
	"path/filepath"
	"slices"

	"baton/core"
)

// IsPrivate reports whether path leads to one of baton's own files, and the agent is to be kept from those.
func (l Launch) IsPrivate(path string) bool {
	return l.anyPrivate(func(own string) bool { return core.Holds(own, path) })
}

// HoldsPrivate reports whether a search of dir would come upon such a file now.
func (l Launch) HoldsPrivate(dir string) bool {
	return l.anyPrivate(func(own string) bool {
		_, err := os.Stat(own)
		return err == nil && core.Holds(dir, own)
	})
}

// AmongPrivate reports whether the agent's folder holds the place of such a file, or a link on the way to it.
func (l Launch) AmongPrivate() bool {
	return l.anyPrivate(func(own string) bool {
		for ; own != filepath.Dir(own); own = filepath.Dir(own) {
			if core.Holds(l.Dir, own) {
				return true
			}
		}
		return false
	})
}

func (l Launch) anyPrivate(is func(own string) bool) bool {
	return l.Agent.Access != core.Full && slices.ContainsFunc(l.Private, is)
}
