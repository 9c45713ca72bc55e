package acp

import (
	"regexp"
	"sync"
	"time"
)

const (
	mostFailures = 3
	// longestRetry ends the wait for a Retry-After, which may be hours.
	longestRetry = 2 * time.Minute
)

// streamError is how opencode logs a failed call to the model. The protocol tells nothing of it.
var streamError = regexp.MustCompile(`message="stream error".* session\.id=(\S+) small=false.* error\S*=(.*)`)

// retries gives up on a turn in which the model fails again and again. It is safe for concurrent use.
type retries struct {
	session string
	giveUp  func()

	mu       sync.Mutex
	failures int
	said     string
	timer    *time.Timer
	gaveUp   bool
}

// see takes the agent's stderr.
func (r *retries) see(noise []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, match := range streamError.FindAllSubmatch(noise, -1) {
		if string(match[1]) != r.session {
			continue
		}
		r.said = string(match[2])
		wait := longestRetry
		if r.failures++; r.failures >= mostFailures {
			wait = 0
		}
		if r.timer == nil {
			r.timer = time.AfterFunc(wait, r.expire)
		} else {
			r.timer.Reset(wait)
		}
	}
}

func (r *retries) expire() {
	r.mu.Lock()
	r.gaveUp = true
	r.mu.Unlock()
	r.giveUp()
}

// forget says that the model has answered, or that the turn is over.
func (r *retries) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failures = 0; r.timer != nil {
		r.timer.Stop()
	}
}

// outcome returns the model's last error, and whether the turn was given up for it.
func (r *retries) outcome() (said string, gaveUp bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.said, r.gaveUp
}
