package bot

import (
	"crypto/sha256"
	"fmt"

	"baton/bot/datadir"
)

// ErrInUse is matched by the error for a data folder that another baton holds.
var ErrInUse = datadir.ErrInUse

// home is the data folder, held by this process alone.
type home struct {
	*datadir.Held
	id string // marks this installation's processes
}

func takeHome(dir string) (*home, error) {
	held, err := datadir.Take(dir)
	if err != nil {
		return nil, err
	}
	// The id follows the path, so a baton on a copy of the folder never takes this one's agents for its own.
	return &home{held, fmt.Sprintf("%.12x", sha256.Sum256([]byte(held.DataDir)))}, nil
}

func (h *home) release() error { return h.Close() }
