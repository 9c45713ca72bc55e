package outbox

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"baton/core"
)

// Two hundred threads post to a channel that takes one post a second.
func TestThreadsShareARateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := gates{width: postsAtOnce}
		var (
			mu             sync.Mutex
			free           time.Time
			toldToWait     time.Time
			refused, early int
		)
		post := func() error {
			sent := time.Now()
			time.Sleep(50 * time.Millisecond)
			mu.Lock()
			defer mu.Unlock()
			if sent.After(toldToWait) && sent.Before(free) && refused > 0 && toldToWait.Add(time.Second).After(free) {
				early++
			}
			if wait := time.Until(free); wait > 0 {
				refused, toldToWait = refused+1, time.Now()
				return &core.ChatError{Outcome: core.NotSent, After: wait, Err: errors.New("slow down")}
			}
			free, toldToWait = time.Now().Add(time.Second), time.Time{}
			return nil
		}
		var wg sync.WaitGroup
		for range 200 {
			wg.Go(func() {
				for g.pass(t.Context(), core.Channel{ID: "busy"}, post) != nil {
					continue
				}
			})
		}
		time.Sleep(time.Second / 2)
		began := time.Now()
		if err := g.pass(t.Context(), core.Channel{ID: "other"}, func() error { return nil }); err != nil || time.Since(began) > 0 {
			t.Errorf("another channel was held up: %v", err)
		}
		wg.Wait()
		if early > 0 || refused > 200+postsAtOnce {
			t.Errorf("%d requests came before their time, and %d were refused", early, refused)
		}
	})
}
