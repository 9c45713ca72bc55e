package claude

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"

	"baton/core"
)

// Claude Code runs `cat */key` or `grep -R` unasked, wherever the folder's links
// lead. So it calls back before each command, and is told to ask if one leads out.
var (
	beforeCommands = json.RawMessage(`{"PreToolUse":[{"matcher":"Bash","hookCallbackIds":["links"]}]}`)
	askFirst       = json.RawMessage(`{"hookEventName":"PreToolUse","permissionDecision":"ask"}`)
)

// linkLeadsOut passes over dependencies, and links to programs such as a virtual environment's Python.
func linkLeadsOut(dir string) (found bool) {
	dir = core.Resolve(dir)
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Stat(path)
			if found = err == nil && (target.IsDir() || target.Mode()&0o111 == 0) && !core.Holds(dir, path); found {
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}
