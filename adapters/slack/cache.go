package slack

import (
	"context"
	"maps"
	"sync"
	"time"
)

const (
	// Slack's events end an entry early, so cacheFor only bounds the harm of a lost event.
	cacheFor       = 15 * time.Minute
	staleFor       = 30 * time.Second // an old value's extra life after a failed refresh
	refreshTimeout = time.Second
	cacheSize      = 10_000
)

// cache remembers lookups. Callers of one key share one request, and an
// expired value stands in while Slack cannot give a new one.
type cache[V any] struct {
	mu      sync.Mutex
	entries map[string]*entry[V]
}

type entry[V any] struct {
	expires time.Time // under cache.mu
	ready   chan struct{}
	value   V // under cache.mu, like known and err; final once ready
	known   bool
	err     error
}

func (c *cache[V]) get(ctx context.Context, key string, load func(context.Context) (V, error)) (V, error) {
	e, mine := c.claim(key)
	if mine {
		c.fill(ctx, e, load)
	}
	select {
	case <-e.ready:
		return e.value, e.err
	case <-ctx.Done():
		var none V
		return none, explain(ctx.Err())
	}
}

// claim returns the key's entry, and whether the caller has to fill it.
func (c *cache[V]) claim(key string) (*entry[V], bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	old := c.entries[key]
	if old != nil && now.Before(old.expires) {
		return old, false
	}
	e := &entry[V]{expires: now.Add(cacheFor), ready: make(chan struct{})}
	if old != nil {
		e.value, e.known = old.value, old.known
	}
	if c.entries == nil {
		c.entries = map[string]*entry[V]{}
	}
	if len(c.entries) >= cacheSize {
		maps.DeleteFunc(c.entries, func(_ string, e *entry[V]) bool { return !now.Before(e.expires) })
	}
	c.entries[key] = e
	return e, true
}

func (c *cache[V]) fill(ctx context.Context, e *entry[V], load func(context.Context) (V, error)) {
	defer close(e.ready)
	if e.known {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, refreshTimeout)
		defer cancel()
	}
	value, err := load(ctx)

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err == nil:
		e.value, e.known = value, true
	case e.known:
		e.expires = time.Now().Add(staleFor)
	default:
		e.err, e.expires = err, time.Time{}
	}
}

// forget is for a value that may be wrong, and so must not stand in.
func (c *cache[V]) forget(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}

func (c *cache[V]) forgetAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.entries)
}
