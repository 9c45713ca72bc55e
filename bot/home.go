package bot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"baton/core"
)

// ErrInUse is matched by the error for a data folder that another baton holds.
var ErrInUse = errors.New("another baton is using the data folder")

// home is the data folder, held by this process alone.
type home struct {
	core.DataDir
	id   string // marks this installation's processes
	lock *flock.Flock
}

func takeHome(dir string) (*home, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w; set data_dir to a place that baton may write to", err)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "baton.lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("%w %s: stop that one, or give this one its own with --data-dir", ErrInUse, dir)
	}
	// The id follows the path, so a baton on a copy of the folder never takes this one's agents for its own.
	return &home{DataDir: core.DataDir(dir), id: fmt.Sprintf("%.12x", sha256.Sum256([]byte(dir))), lock: lock}, nil
}

func (h *home) release() error { return h.lock.Close() }
