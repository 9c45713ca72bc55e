package lane

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"baton/core"
)

const (
	firstPause   = 200 * time.Millisecond
	longestPause = 30 * time.Second
)

// Backoff returns how long to wait after the nth failure in a row, from 0:
// twice as long each time, and never less than a platform asked for in err.
func Backoff(n int, err error) time.Duration {
	if chat, ok := errors.AsType[*core.ChatError](err); ok && chat.After > 0 {
		return chat.After
	}
	return min(firstPause<<min(n, 16), longestPause)
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// SleepUntil waits for a time on the wall clock (zero: for ever) or a signal on
// wake, and reports false if ctx ended first.
func SleepUntil(ctx context.Context, at time.Time, wake <-chan struct{}) bool {
	for {
		var due <-chan time.Time
		if !at.IsZero() {
			left := time.Until(at.Round(0))
			if left <= 0 {
				return ctx.Err() == nil
			}
			// Timers stand still while a laptop sleeps, so look at the clock now and then.
			due = time.After(min(left, time.Minute))
		}
		select {
		case <-due:
		case <-wake:
			return true
		case <-ctx.Done():
			return false
		}
	}
}

// Persist calls try until it succeeds, which is how baton outlasts a full disk.
// It tries at least once, and reports false if ctx ended before a success.
func Persist(ctx context.Context, log *slog.Logger, what string, try func() error) bool {
	for n := 0; ; n++ {
		err := try()
		if err == nil {
			return true
		}
		if ctx.Err() != nil {
			return false
		}
		pause := Backoff(n, err)
		log.Error("failed; will try again", "what", what, "in", pause, "error", err)
		if !Sleep(ctx, pause) {
			return false
		}
	}
}

// OutcomeOf says what became of a request to a platform that failed with err.
func OutcomeOf(err error) core.Outcome {
	if chat, ok := errors.AsType[*core.ChatError](err); ok {
		return chat.Outcome
	}
	return core.Unknown
}
