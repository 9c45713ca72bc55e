package bot

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"baton/core/lane"
	"baton/store"
)

// quietAfter is how long nothing must be written for baton to count as idle.
const quietAfter = 5 * time.Second

// shedMemory gives back what only start-up needed, and later what each spell of work did.
func shedMemory(ctx context.Context, db *store.Store) {
	work := store.Written
	if db.Shared() {
		work = store.IssueChanged // there, heartbeats are written too
	}
	written := db.Watch(work)
	defer written.Close()
	if lane.Sleep(ctx, time.Second) {
		shedStartUp()
	}
	var quiet <-chan time.Time
	for {
		select {
		case <-written.C:
			quiet = time.After(quietAfter)
		case <-quiet:
			db.Shrink()
			shed()
		case <-ctx.Done():
			return
		}
	}
}

var shedStartUp = sync.OnceFunc(shed)

func shed() {
	debug.FreeOSMemory()
	unmapProgram()
}
