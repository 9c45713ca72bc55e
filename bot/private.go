package bot

import (
	"os"
	"path/filepath"
	"slices"

	"baton/bot/datadir"
	"baton/core"
)

// private lists baton's own files and folders, less the two that an agent of w needs: dir and the workspace's Files.
// It names a whole folder where it can, so that the list stays the same from run to run.
//
// Codex puts an empty file at a listed path that is missing, and leaves it there if it is stopped.
// So folders are made first, and a missing path is listed only where such a file does no harm.
func (b *Bot) private(w *core.Workspace, dir string) (private []string) {
	data := core.DataDir(b.config.DataDir)
	files, folders := datadir.Contents(data)
	paths := slices.Concat(b.config.Files(), files, folders, []string{b.config.FirstRuns})
	for _, other := range b.team.Load().Workspaces {
		folders = append(folders, data.Files(other.Name), filepath.Join(data.Worktrees(), other.Name))
	}
	for _, folder := range folders {
		_ = os.MkdirAll(folder, 0o700) // whatever writes there reports the fault
	}
	needed := []string{dir, data.Files(w.Name)}
	if core.Holds(data.Worktrees(), dir) {
		needed[0] = filepath.Join(data.Worktrees(), w.Name) // whose worktrees come and go, out of each other's reach
	}

	for ; len(paths) > 0; paths = paths[1:] {
		path := paths[0]
		info, missing := os.Stat(path)
		switch {
		case missing != nil && slices.Contains([]string{data.Database(), data.Machine(), b.config.FirstRuns}, path):
		case missing != nil, !info.IsDir(), !slices.ContainsFunc(needed, func(folder string) bool { return core.Holds(path, folder) }):
			private = append(private, path)
		case path == data.Files(""), path == data.Worktrees(), path == b.config.FirstRuns:
			entries, _ := os.ReadDir(path) // what baton cannot list, an agent cannot
			for _, entry := range entries {
				paths = append(paths, filepath.Join(path, entry.Name()))
			}
		}
	}
	return private
}
