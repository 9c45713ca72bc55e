package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"baton/core"
	"baton/core/markdown"
)

// systemFolders are what Codex's ":minimal" shows.
var systemFolders = map[string][]string{
	"linux":  {"/bin", "/sbin", "/usr", "/etc", "/lib", "/lib64", "/nix/store", "/run/current-system/sw"},
	"darwin": {"/bin", "/sbin", "/usr", "/etc", "/System", "/Library", "/Applications", "/opt/homebrew", "/tmp", "/var/tmp", "/var/db"},
}[runtime.GOOS]

// readOnlyFolders stay so at the top of a writable folder, unless an entry opens them.
var readOnlyFolders = []string{".git", ".agents", ".codex", ".aws"}

// holdsPrivate reports whether one of baton's files, or a link to it, lies in dir.
func (s *session) holdsPrivate(dir string) bool {
	return slices.ContainsFunc(s.Private, func(path string) bool { return core.Holds(dir, path) || linkIn(dir, path) })
}

// hidePrivate denies those of baton's files that the sandbox would show. It denies no
// others, since with one denial Codex keeps even approved commands in the sandbox.
func (s *session) hidePrivate(files map[string]string, shown, writable []string) (denied bool, err error) {
	shown = slices.Concat(shown, writable, systemFolders)
	for _, given := range s.Private {
		path := core.Resolve(given)
		if slices.ContainsFunc(writable, func(dir string) bool { return linkIn(dir, given) }) {
			return false, s.cannotHide(given, "the way to it is a link that the agent could replace")
		}
		if !slices.ContainsFunc(shown, func(dir string) bool { return core.Holds(dir, path) }) {
			continue
		}
		if isPattern(path) {
			return false, s.cannotHide(given, "its path has `*`, `?`, `[` or `]`")
		}
		files[path], denied = deny, true
		for _, top := range writable {
			pin(files, core.Resolve(top), filepath.Dir(path))
		}
	}
	return denied, nil
}

// pin gives each folder from dir up to top an entry of its own. Such a folder
// cannot be renamed, which would take a file in it from under its denial.
func pin(files map[string]string, top, dir string) {
	below, _ := filepath.Rel(top, dir)
	if first, _, _ := strings.Cut(below, "/"); !filepath.IsLocal(below) || slices.Contains(readOnlyFolders, first) {
		return
	}
	for ; dir != top; dir = filepath.Dir(dir) {
		files[dir] = cmp.Or(files[dir], write)
	}
}

func (s *session) cannotHide(path, because string) error {
	return s.CLI.Broken("cannot be kept from baton's "+markdown.Code(path)+", since "+because+".",
		"Keep baton's config and data outside the workspace.", "")
}

// isPattern reports whether Codex would take a path for a pattern.
func isPattern(path string) bool { return strings.ContainsAny(path, "*?[]") }

// linkIn reports whether the way to path takes a link that lies in dir.
func linkIn(dir, path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Readlink(path); err == nil && core.Holds(dir, filepath.Dir(path)) {
			return true
		}
	}
	return false
}
