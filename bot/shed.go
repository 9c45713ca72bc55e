package bot

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"baton/core/lane"
)

// shedOnceStarted gives back, once, the memory that only start-up needed.
func shedOnceStarted(ctx context.Context) {
	if lane.Sleep(ctx, time.Second) {
		shed()
	}
}

var shed = sync.OnceFunc(func() {
	debug.FreeOSMemory()
	unmapProgram()
})
