package worktree

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"baton/core"
)

func (s *space) shelf(id string) string { return filepath.Join(s.dir, "ignored", id) }

// shelve moves out of the worktree what git ignores, which no checkpoint holds.
func (s *space) shelve(ctx context.Context, t *tree) error {
	ignored, err := t.git().fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	for _, top := range ignored {
		err = cmp.Or(err, t.move(filesIn(t.dir, top), t.dir, s.shelf(t.ID)))
	}
	return err
}

// unshelve brings back what shelve took, over what `setup` has made anew. What has no place now stays on the shelf.
func (is *issue) unshelve(t *tree) {
	shelf := is.shelf(t.ID)
	if err := t.move(filesIn(shelf, "."), shelf, t.dir); err != nil {
		is.notes = append(is.notes, "Some files that git ignores could not be brought back, and are in `"+shelf+"`.")
		return
	}
	_ = os.RemoveAll(shelf) // it holds no file, and Forget meets it again
}

// move passes over files that were copied in.
func (t *tree) move(files []string, from, to string) error {
	if len(files) == 0 {
		return nil
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	// Through a Root, no link in a commit can lead a file out of the worktree.
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	for _, name := range files {
		if t.copied(name) {
			continue
		}
		source := filepath.Join(from, name)
		_ = os.Chmod(filepath.Dir(source), 0o700) // some tools make their folders read-only
		failure := target.MkdirAll(filepath.Dir(name), 0o777)
		if failure == nil {
			failure = os.Rename(source, filepath.Join(to, name))
		}
		err = cmp.Or(err, failure)
	}
	return err
}

// filesIn names the files at or below top, from dir. It follows no link, and passes over dependencies and caches.
func filesIn(dir, top string) (names []string) {
	_ = filepath.WalkDir(filepath.Join(dir, top), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !entry.IsDir():
			names = append(names, path[len(dir)+1:])
		case entry.Name() == "node_modules", exists(path + "/pyvenv.cfg"), exists(path + "/CACHEDIR.TAG"):
			return fs.SkipDir
		}
		return nil
	})
	return names
}

// Forget deletes the ignored files of the worktrees that were released before a time.
func (f *Folders) Forget(w *core.Workspace, before time.Time) {
	s := f.space(w)
	shelves, _ := os.ReadDir(s.shelf("")) // there may be none
	for _, shelf := range shelves {
		if info, err := shelf.Info(); err == nil && info.ModTime().Before(before) {
			_ = os.RemoveAll(s.shelf(shelf.Name())) // what cannot be deleted now is met again next time
		}
	}
}
