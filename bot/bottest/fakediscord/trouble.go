package fakediscord

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

// Faults that only Discord has, for FailPosts and FailRequests.
const (
	GlobalLimit    fakechat.Fault = 100 + iota // 429 for every route
	ProxyLimit                                 // 429 in HTML, from the proxy in front
	LandedHang                                 // stored, then no answer until the client gives up
	Banned                                     // 429 in JSON, from the proxy in front, which gives no retry_after
	ProxyBlock                                 // 403 with a code, from the proxy in front
	SendingOff                                 // Discord has switched off messages for a while
	FeatureOff                                 // or something else
	OpeningTooFast                             // the bot is blocked from opening direct conversations
)

// trouble is all that has been arranged to go wrong.
type trouble struct {
	down        bool
	strips      bool
	badWord     string // in a thread's name
	badWordCode int
	posts       []fakechat.Fault
	requests    map[string][]fakechat.Fault // by a part of the path
	random      *rand.Rand
	rate        float64
	buckets     map[string]*bucket // nil unless limits are enforced
}

func (s *Server) FailPosts(next ...fakechat.Fault) {
	defer s.change()()
	s.trouble.posts = append(s.trouble.posts, next...)
}

// FailRequests gives one fault to each next request whose path holds part.
func (s *Server) FailRequests(part string, next ...fakechat.Fault) {
	defer s.change()()
	if s.trouble.requests == nil {
		s.trouble.requests = map[string][]fakechat.Fault{}
	}
	s.trouble.requests[part] = next
}

// Misbehave spares commands and presses, which nothing could bring back.
func (s *Server) Misbehave(seed uint64, rate float64) {
	defer s.change()()
	s.trouble.random, s.trouble.rate = rand.New(rand.NewPCG(seed, seed)), rate
}

// SetDown makes every request fail with 503, and drops the sockets.
func (s *Server) SetDown(down bool) {
	defer s.change()()
	if s.trouble.down = down; down {
		s.dropSockets()
	}
}

// StripInvisible drops format characters from what the bot sends from now on, as Discord may.
func (s *Server) StripInvisible() {
	defer s.change()()
	s.trouble.strips = true
}

// ForbidInNames refuses, with that error code, each new thread whose name holds
// the word, as AutoMod and the rules of Server Discovery do.
func (s *Server) ForbidInNames(word string, code int) {
	defer s.change()()
	s.trouble.badWord, s.trouble.badWordCode = word, code
}

func (t *trouble) checkName(name string) *answer {
	if t.badWord != "" && strings.Contains(name, t.badWord) {
		return fail(http.StatusBadRequest, t.badWordCode, "The name contains words that are not allowed")
	}
	return nil
}

func (s *Server) RevokeToken() {
	defer s.change()()
	s.revoked = true
	for sock := range s.gateway.sockets {
		sock.hangUp(closeBadToken)
	}
}

// SetMessageContent switches the privileged intent in the developer portal.
func (s *Server) SetMessageContent(on bool) {
	defer s.change()()
	s.noContent = !on
}

// Grant sets the permissions of the bot's role, as an invitation does.
func (s *Server) Grant(p Permission) {
	defer s.change()()
	s.granted = p
}

// Deny takes permissions away in one channel; 0 gives them back.
func (s *Server) Deny(in core.ChannelID, p Permission) {
	defer s.change()()
	s.channel(in).denied = p
}

// Used returns the permissions that the bot's requests have needed so far.
func (s *Server) Used() Permission { return read(s, func() Permission { return s.used }) }

// ExpireFiles spoils every file address that has been given out.
func (s *Server) ExpireFiles() {
	defer s.change()()
	s.signature++
}

// ExpireNonces stands for the few minutes after which Discord forgets them.
func (s *Server) ExpireNonces() {
	defer s.change()()
	clear(s.nonces)
}

// DeleteWebhooks does what an admin may do, and returns how many there were.
func (s *Server) DeleteWebhooks() int {
	defer s.change()()
	defer clear(s.webhooks)
	return len(s.webhooks)
}

// AddWebhooks gives a channel webhooks that belong to another application.
func (s *Server) AddWebhooks(in core.ChannelID, n int) {
	defer s.change()()
	for range n {
		s.newWebhook(s.channel(in), "81000000000000009")
	}
}

// EnforceRateLimits applies Discord's usual limits from now on.
func (s *Server) EnforceRateLimits() {
	defer s.change()()
	s.trouble.buckets = map[string]*bucket{}
}

func (t *trouble) strikes() bool { return t.rate > 0 && t.random.Float64() < t.rate }

func (t *trouble) faultFor(r *request) (fault fakechat.Fault) {
	for part, next := range t.requests {
		if len(next) > 0 && strings.Contains(r.URL.Path, part) {
			t.requests[part] = next[1:]
			return next[0]
		}
	}
	switch {
	case r.interactive:
	case r.posts && len(t.posts) > 0:
		fault, t.posts = t.posts[0], t.posts[1:]
	case t.strikes():
		fault = fakechat.RateLimited + fakechat.Fault(t.random.IntN(4))
	}
	return fault
}

type bucket struct {
	left  int
	reset time.Time
}

// throttle counts a request, and returns a 429 if it is one too many.
func (t *trouble) throttle(r *request, header http.Header) *answer {
	if t.buckets == nil || r.interactive {
		return nil
	}
	take := func(key string, size int, per time.Duration) (left int, wait time.Duration) {
		b := t.buckets[key]
		if b == nil || time.Now().After(b.reset) {
			b = &bucket{size, time.Now().Add(per)}
			t.buckets[key] = b
		}
		b.left--
		return b.left, time.Until(b.reset) + time.Millisecond
	}
	if left, wait := take("", 50, time.Second); left < 0 {
		return tooMany(wait, true)
	}
	per := 5 * time.Second
	if hook := r.PathValue("hook"); hook != "" {
		per = 2 * time.Second
		if left, wait := take("hidden "+hook, 30, time.Minute); left < 0 {
			return tooMany(wait, false)
		}
	}
	left, wait := take(r.Pattern+r.PathValue("channel")+r.PathValue("hook"), 5, per)
	header.Set("X-RateLimit-Limit", "5")
	header.Set("X-RateLimit-Remaining", fmt.Sprint(max(left, 0)))
	header.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", wait.Seconds()))
	if left < 0 {
		return tooMany(wait, false)
	}
	return nil
}

func tooMany(wait time.Duration, global bool) *answer {
	return &answer{http.StatusTooManyRequests, Object{"message": "You are being rate limited.", "retry_after": wait.Seconds(), "global": global}}
}
