package fakechat

import (
	"slices"
	"sync"
	"testing"
	"time"

	"baton/core"
)

// Patience is how long a condition may take before its test fails.
const Patience = 60 * time.Second

// Record keeps what an adapter under test hands over. It is safe for concurrent use.
type Record[T any] struct {
	mu    sync.Mutex
	items []T
}

// Add appends an item.
func (r *Record[T]) Add(item T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, item)
}

// All returns the items so far.
func (r *Record[T]) All() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.items)
}

// Await returns the items once there are at least n.
func (r *Record[T]) Await(t testing.TB, n int) []T {
	t.Helper()
	if !Eventually(func() bool { return len(r.All()) >= n }) {
		t.Fatalf("waited in vain for %d items in a %T, which has %v", n, r, r.All())
	}
	return r.All()
}

// Eventually waits for a condition, and reports false if it has not come to hold within Patience.
func Eventually(done func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 40*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Bracketed shows each of a text's marks in its place.
func Bracketed(text core.Text) string {
	out, at := "", 0
	for _, m := range text.Marks {
		out += text.Body[at:m.Start] + "[" + string(m.Kind) + " " + text.Body[m.Start:m.End] + "]"
		at = m.End
	}
	return out + text.Body[at:]
}
