package claude

import (
	"errors"
	"io/fs"
	"os"
	"slices"
)

// instructionsStayInside reports whether no link takes Claude Code's instruction
// files out of dir. It would follow one to any file, whatever the access level.
func instructionsStayInside(dir string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	leadsOut := func(name string) bool {
		_, err := root.Stat(name)
		return err != nil && !errors.Is(err, fs.ErrNotExist)
	}
	names := []string{"CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"}
	linkedFolder := false // which the walk does not enter
	_ = fs.WalkDir(root.FS(), ".claude/rules", func(name string, entry fs.DirEntry, _ error) error {
		names = append(names, name)
		if info, err := root.Stat(name); err == nil && info.IsDir() && !entry.IsDir() {
			linkedFolder = true
		}
		return nil
	})
	return !linkedFolder && !slices.ContainsFunc(names, leadsOut)
}
