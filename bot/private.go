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
func (b *Bot) private(w *core.Workspace, dir string) []string {
	data := core.DataDir(b.config.DataDir)
	paths := append(b.config.Files(), datadir.Contents(data)...)
	// The other workspaces' folders are named, as they may not exist yet.
	var coming []string
	for _, other := range b.team.Load().Workspaces {
		coming = append(coming, data.Files(other.Name))
	}
	needed := []string{dir, data.Files(w.Name)}
	if core.Holds(data.Worktrees(), dir) {
		needed[0] = filepath.Join(data.Worktrees(), w.Name) // whose worktrees come and go, out of each other's reach
	}

	var private []string
	for ; len(paths) > 0; paths = paths[1:] {
		path := paths[0]
		holds := func(folder string) bool { return core.Holds(path, folder) }
		switch {
		case !slices.ContainsFunc(needed, holds):
			private = append(private, path)
		case path == data.Files(""):
			paths = append(paths, coming...)
			fallthrough
		case path == data.Worktrees(), path == b.config.FirstRuns:
			entries, _ := os.ReadDir(path) // it may not exist yet
			for _, entry := range entries {
				paths = append(paths, filepath.Join(path, entry.Name()))
			}
		}
	}
	slices.Sort(private)
	return slices.Compact(private)
}
