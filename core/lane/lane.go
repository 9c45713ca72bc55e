// Package lane runs background work that the store wakes: one goroutine for
// each thing that has work, so that none waits for another and none polls.
package lane

import (
	"context"
	"sync"

	"baton/store"
)

// Work does all there is to do for one id. If the id changes meanwhile, nudged
// is signalled, and unless Work takes that signal it is called again.
type Work func(ctx context.Context, id int64, nudged <-chan struct{})

// Run calls work for the backlog and for each id that the watcher reports, never
// twice at once for one id. It returns when ctx has ended and all work with it.
func Run(ctx context.Context, watcher *store.Watcher, backlog []int64, work Work) {
	var (
		wg   sync.WaitGroup
		mu   sync.Mutex
		busy = map[int64]chan struct{}{}
	)
	defer wg.Wait()

	finished := func(id int64) bool {
		mu.Lock()
		defer mu.Unlock()
		select {
		case <-busy[id]:
			return ctx.Err() != nil
		default:
			delete(busy, id)
			return true
		}
	}
	wake := func(id int64) {
		mu.Lock()
		defer mu.Unlock()
		if nudge, ok := busy[id]; ok {
			Nudge(nudge)
			return
		}
		nudge := make(chan struct{}, 1)
		busy[id] = nudge
		wg.Go(func() {
			for work(ctx, id, nudge); !finished(id); {
				work(ctx, id, nudge)
			}
		})
	}

	for ids := backlog; ; ids = watcher.Take() {
		for _, id := range ids {
			wake(id)
		}
		select {
		case <-watcher.C:
		case <-ctx.Done():
			return
		}
	}
}

// Nudge signals c, which has room for one signal, without waiting.
func Nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
