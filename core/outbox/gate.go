package outbox

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"baton/core"
	"baton/core/lane"
)

// How many requests may be under way in one channel.
const (
	postsAtOnce = 16
	editsAtOnce = 2
)

// cautionFor is how long requests go singly after a rate limit. If all that
// waited went at once, most would be refused again, which Discord punishes.
const cautionFor = 10 * time.Second

// gates makes a channel's threads share the waits that its platform asks for.
type gates struct {
	width int64
	mu    sync.Mutex
	all   map[core.Channel]*gate
}

type gate struct {
	slots  *semaphore.Weighted
	closed time.Time // until then; guarded by gates.mu
}

// pass makes a request to a channel as soon as it may.
func (g *gates) pass(ctx context.Context, channel core.Channel, request func() error) error {
	for {
		gate, closed := g.find(channel)
		weight := int64(1)
		if time.Since(closed) < cautionFor {
			weight = g.width
		}
		if err := gate.slots.Acquire(ctx, weight); err != nil {
			return &core.ChatError{Outcome: core.NotSent, Err: err}
		}
		_, closed = g.find(channel)
		if weight == 1 && time.Since(closed) < cautionFor {
			gate.slots.Release(weight) // it closed while we queued
			continue
		}
		defer gate.slots.Release(weight)
		if wait := time.Until(closed); wait > 0 && !lane.Sleep(ctx, wait) {
			return &core.ChatError{Outcome: core.NotSent, Err: ctx.Err()}
		}
		err := request()
		if isRateLimit(err) {
			g.mu.Lock()
			defer g.mu.Unlock()
			if until := time.Now().Add(lane.Backoff(0, err)); until.After(gate.closed) {
				gate.closed = until
			}
		}
		return err
	}
}

func (g *gates) find(channel core.Channel) (*gate, time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.all == nil {
		g.all = map[core.Channel]*gate{}
	}
	if g.all[channel] == nil {
		g.all[channel] = &gate{slots: semaphore.NewWeighted(g.width)}
	}
	return g.all[channel], g.all[channel].closed
}

func isRateLimit(err error) bool {
	chat, ok := errors.AsType[*core.ChatError](err)
	return ok && chat.After > 0
}
