package lane

import (
	"context"
	"sync"
	"time"
)

// Lease is this process's own reckoning of a right that another may be given.
// Once it has lapsed, nothing brings it back.
type Lease struct {
	ctx    context.Context
	cancel context.CancelFunc
	timer  *time.Timer

	mu    sync.Mutex
	until time.Time
}

// NewLease returns one that holds until then.
func NewLease(until time.Time) *Lease {
	l := &Lease{until: until}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	l.timer = time.AfterFunc(time.Until(until), l.cancel)
	return l
}

// Held asks the clocks, as a process that was frozen or asleep may run before its timers do.
func (l *Lease) Held() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); !now.Before(l.until) || !now.Round(0).Before(l.until) {
		l.cancel()
	}
	return l.ctx.Err() == nil
}

// Extend reports false if it comes too late.
func (l *Lease) Extend(until time.Time) bool {
	if !l.Held() {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = until
	l.timer.Reset(time.Until(until))
	return true
}

// End gives the lease up.
func (l *Lease) End() {
	l.timer.Stop()
	l.cancel()
}

// During calls work with a context that ends with ctx or with the lease.
func (l *Lease) During(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	if !l.Held() {
		cancel()
	}
	work(ctx)
}
