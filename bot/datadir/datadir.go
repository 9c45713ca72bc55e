// Package datadir gives one process the data folder, and keeps what baton puts
// there from other users and from git. The folder may hold other things too:
// those, and then the folder's own mode, are never changed.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"baton/core"
	"baton/store"
)

// ErrInUse is matched by the error for a data folder that another baton holds.
var ErrInUse = errors.New("another baton is using the data folder")

const (
	lockName   = "baton.lock"
	ignoreName = ".gitignore"
	ignoreAll  = "# baton's data\n/*\n"
)

// folders and files are all that baton keeps at the top of a data folder.
func folders() []string {
	var d core.DataDir
	return []string{d.Worktrees(), d.Logs(), d.Files(""), d.Uploads(0), store.Backups}
}

func files() []string {
	var d core.DataDir
	return append(DatabaseFiles(d), lockName, d.Token(), d.Address(), d.Machine())
}

// Contents returns the paths of all that baton keeps in d, or may come to.
func Contents(d core.DataDir) (filePaths, folderPaths []string) {
	within := func(names []string) []string {
		for i, name := range names {
			names[i] = filepath.Join(string(d), name)
		}
		return names
	}
	return within(files()), within(folders())
}

// DatabaseFiles returns the paths of the database and of SQLite's files beside it.
func DatabaseFiles(d core.DataDir) []string {
	return []string{d.Database(), d.Database() + "-wal", d.Database() + "-shm", d.Database() + "-journal"}
}

// Backups returns the folder that holds d's backups.
func Backups(d core.DataDir) string { return filepath.Join(string(d), store.Backups) }

// Held is a data folder that this process has to itself. Its path has no links.
type Held struct {
	core.DataDir
	lock *flock.Flock
}

// Take makes the folder if need be, locks it and makes it private.
func Take(dir string) (*Held, error) {
	if err := Check(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, unusable(err)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockName))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("%w %s: stop that one, or give this one its own with --data-dir", ErrInUse, dir)
	}
	if err := conceal(dir); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot make the data folder private: %w; run baton as its owner", err), lock.Close())
	}
	return &Held{core.DataDir(dir), lock}, nil
}

// Close gives the folder up.
func (h *Held) Close() error { return h.lock.Close() }

// Check tells whether dir can be the data folder. It changes nothing. Its errors read "cause; cure".
func Check(dir string) error {
	nearest := dir
	for !exists(nearest) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if err := unix.Access(nearest+"/", unix.W_OK|unix.X_OK); err != nil {
		return unusable(&fs.PathError{Op: "write to", Path: nearest, Err: err})
	}
	if slices.ContainsFunc(files(), func(name string) bool { return exists(filepath.Join(dir, name)) }) {
		return nil
	}
	// baton has never been here, and it deletes old files in these.
	for _, name := range folders() {
		if entries, _ := os.ReadDir(filepath.Join(dir, name)); len(entries) > 0 {
			return fmt.Errorf("%s is not baton's, and baton needs that name in its data folder; set data_dir to a folder of its own", filepath.Join(dir, name))
		}
	}
	return nil
}

func unusable(err error) error {
	return fmt.Errorf("cannot use the data folder: %w; set data_dir to a folder that baton may write to", err)
}

func conceal(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	own, shared := slices.Concat(files(), folders()), false
	ignore, _ := os.ReadFile(filepath.Join(dir, ignoreName)) // there is none at first
	for _, entry := range entries {
		switch name := entry.Name(); {
		case slices.Contains(own, name):
			err = errors.Join(err, makePrivate(filepath.Join(dir, name)))
		case name == ignoreName && string(ignore) == ignoreAll, name == ".DS_Store":
		default:
			shared = true
		}
	}
	if err != nil {
		return err
	}
	if shared {
		return HideFromGit(dir, own...)
	}
	// A mounted volume may belong to someone else. What is in it is private all the same.
	if err := makePrivate(dir); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if string(ignore) == ignoreAll {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, ignoreName), []byte(ignoreAll), 0o600)
}

// makePrivate leaves a link alone: it may lead to a folder that holds other things.
func makePrivate(path string) error {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink == 0 && info.Mode()&0o077 != 0 {
		err = os.Chmod(path, info.Mode()&^0o077)
	}
	if errors.Is(err, fs.ErrNotExist) { // SQLite's files come and go with its readers
		return nil
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
