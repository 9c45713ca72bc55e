package fakeslack

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

// Faults that only Slack has, for FailPosts and FailCalls.
const (
	LandedInternal fakechat.Fault = 100 + iota // stored, then internal_error with HTTP 200
	LandedEmpty                                // stored, then a body of {}
)

const anyPost = "" // the key of FailPosts among the methods

// trouble is all that has been arranged to go wrong.
type trouble struct {
	down     bool
	revoked  bool
	lagging  bool
	turnAway string
	pageSize int
	cut      bool
	expired  func(*message) bool
	faults   map[string][]fakechat.Fault // by method
	codes    map[string][]string
	random   *rand.Rand
	rate     float64
	refilled map[string]time.Time // when each allowance is whole again; nil unless limits are enforced
	outside  bool                 // the app has the limits of one that is sold outside the Marketplace
}

func (s *Server) FailPosts(next ...fakechat.Fault) { s.FailCalls(anyPost, next...) }

// FailCalls gives one fault to each next call of a method.
func (s *Server) FailCalls(method string, next ...fakechat.Fault) {
	defer s.change()()
	s.trouble.faults[method] = append(s.trouble.faults[method], next...)
}

// RefuseCalls answers each next call of a method with one error code. An empty one lets a call pass.
func (s *Server) RefuseCalls(method string, codes ...string) {
	defer s.change()()
	s.trouble.codes[method] = append(s.trouble.codes[method], codes...)
}

// Misbehave spares commands and presses, which nothing could bring back.
func (s *Server) Misbehave(seed uint64, rate float64) {
	defer s.change()()
	s.trouble.random, s.trouble.rate = rand.New(rand.NewPCG(seed, seed)), rate
}

// SetDown makes every call fail with 503, and drops the sockets.
func (s *Server) SetDown(down bool) {
	defer s.change()()
	if s.trouble.down = down; down {
		s.link.drop()
	}
}

// TurnAway has each new socket told to disconnect for that reason; "" ends it.
func (s *Server) TurnAway(reason string) {
	defer s.change()()
	s.trouble.turnAway = reason
}

// SetLagging keeps the app's new posts out of history and replies, until it is switched off.
func (s *Server) SetLagging(lagging bool) {
	defer s.change()()
	s.trouble.lagging = lagging
}

// Lag keeps a person's message out of history and replies too, for as long as SetLagging says.
func (s *Server) Lag(sent fakechat.Sent) {
	defer s.change()()
	_, m := s.find(sent)
	m.hidden = true
}

// SetPageSize makes pages that short, whatever the limit that is asked for.
func (s *Server) SetPageSize(n int) {
	defer s.change()()
	s.trouble.pageSize = n
}

// CutPages leaves out the cursor that leads to the next page.
func (s *Server) CutPages() {
	defer s.change()()
	s.trouble.cut = true
}

// Expire hides, without an event, the messages of some people (or of all) past an age, as
// a plan's limit or a retention policy does. A root with replies left reads as a tombstone.
func (s *Server) Expire(age time.Duration, of ...core.UserID) {
	defer s.change()()
	limit := fmt.Sprint(time.Now().Add(-age).Unix())
	s.trouble.expired = func(m *message) bool { return m.TS < limit && (len(of) == 0 || slices.Contains(of, m.User)) }
}

// readsAs returns a message as history and replies show it, or nil.
func (t *trouble) readsAs(m *message) *message {
	switch {
	case m == nil || m.hidden && t.lagging:
		return nil
	case t.expired == nil || !t.expired(m):
		return m
	case slices.ContainsFunc(m.replies, func(reply *message) bool { return !t.expired(reply) }):
		return m.tombstone()
	}
	return nil
}

// CloseThread archives the whole channel if the thread has no id.
func (s *Server) CloseThread(t core.Thread) {
	defer s.change()()
	if ch := s.channel(t.Channel.ID); t.ID == "" {
		ch.archived = true
	} else {
		ch.locked[string(t.ID)] = true
	}
}

// RevokeToken revokes the bot token. The sockets belong to the other token, and stay open.
func (s *Server) RevokeToken() {
	defer s.change()()
	s.trouble.revoked = true
	s.raise(encode(Object{"type": "tokens_revoked", "tokens": Object{"bot": []string{BotUserID}}}))
}

// Grant sets the bot's scopes, as an installation does.
func (s *Server) Grant(scopes ...string) {
	defer s.change()()
	s.granted = scopes
}

// Used returns the scopes that calls and events have needed so far, sorted.
func (s *Server) Used() []string {
	return read(s, func() []string { return slices.Sorted(maps.Keys(s.used)) })
}

// EnforceRateLimits applies the limits of a team's own app from now on.
func (s *Server) EnforceRateLimits() {
	defer s.change()()
	s.trouble.refilled = map[string]time.Time{}
}

// EnforceOutsideLimits also allows only one read of history or replies a minute, of 15 messages.
func (s *Server) EnforceOutsideLimits() {
	s.EnforceRateLimits()
	defer s.change()()
	s.trouble.outside, s.trouble.pageSize = true, 15
}

func (t *trouble) strikes() bool { return t.rate > 0 && t.random.Float64() < t.rate }

func next[T any](queues map[string][]T, key string) (first T) {
	if queue := queues[key]; len(queue) > 0 {
		first, queues[key] = queue[0], queue[1:]
	}
	return first
}

func (t *trouble) faultFor(method string) fakechat.Fault {
	switch {
	case len(t.faults[method]) > 0:
		return next(t.faults, method)
	case methods[method].posts && len(t.faults[anyPost]) > 0:
		return next(t.faults, anyPost)
	case t.strikes():
		return fakechat.RateLimited + fakechat.Fault(t.random.IntN(4))
	}
	return fakechat.NoFault
}

// throttle counts a call, or returns how long it has to wait.
func (t *trouble) throttle(c *call) time.Duration {
	key, rate := c.name, methods[c.name].perMinute
	if t.refilled == nil || rate == 0 {
		return 0
	}
	burst := rate
	switch c.name {
	case "chat.postMessage":
		key, burst = c.Get("channel"), 3
	case openMethod:
		rate = 1
	case "conversations.history", "conversations.replies":
		if t.outside {
			rate, burst = 1, 1
		}
	}
	each := time.Minute / time.Duration(rate)
	owed := max(time.Until(t.refilled[key]), 0) + each
	if wait := owed - time.Duration(burst)*each; wait > 0 {
		return wait
	}
	t.refilled[key] = time.Now().Add(owed)
	return 0
}
