// Package fakediscord is one Discord server on loopback, with its REST API,
// gateway and file host. It refuses what Discord is known to refuse, and
// where Discord only may be unkind, it is.
package fakediscord

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

// Token is the bot's token.
const Token = "MTAwMDAwMDAwMDAwMDAwMDAw.fake.made-up-discord-token"

// The ids of things that were there from the start. They are older, and so
// shorter, than the ones that the fake hands out.
const (
	ApplicationID = "81000000000000001"
	BotID         = "81000000000000002"
	BotRoleID     = "81000000000000003" // the role that Discord manages for the bot
	GuildID       = "81000000000000004"
)

// Server is the fake. One lock guards all of it.
type Server struct {
	http *httptest.Server
	wg   sync.WaitGroup
	done chan struct{}

	mu       sync.Mutex
	changed  chan struct{}
	closed   bool
	sequence int64 // the low bits of the last id
	backdate time.Duration

	users    map[string]*user
	roles    []role
	tokens   map[string]string // what the picker puts for a typed name
	channels map[string]*channel
	directs  map[string]*channel // by person
	messages map[string]*message
	files    map[string]*attachment
	webhooks map[string]*webhook
	nonces   map[string]*message

	commands     []command
	interactions map[string]*interaction // by token
	private      map[string]bool         // actions of the buttons shown in private replies

	gateway gateway
	trouble trouble

	granted, used Permission
	revoked       bool
	noContent     bool
	signature     int // of the file addresses that are still good
	requests      int
	pings         []string
	violations    []string
}

var _ fakechat.Service = (*Server)(nil)

// New starts a server in which the bot has every permission that it could ask for.
func New() *Server {
	s := &Server{
		done:         make(chan struct{}),
		users:        map[string]*user{BotID: {ID: BotID, Username: "baton", Bot: true, roles: []string{BotRoleID}}},
		tokens:       map[string]string{"baton": "<@" + BotID + ">"},
		channels:     map[string]*channel{},
		directs:      map[string]*channel{},
		messages:     map[string]*message{},
		files:        map[string]*attachment{},
		webhooks:     map[string]*webhook{},
		nonces:       map[string]*message{},
		interactions: map[string]*interaction{},
		private:      map[string]bool{},
		gateway:      gateway{sockets: map[*socket]bool{}, budget: sessionsPerDay},
		granted:      ViewChannel | SendMessages | AttachFiles | ReadHistory | ManageWebhooks | CreateThreads | SendInThreads,
	}
	s.http = httptest.NewUnstartedServer(s.routes())
	s.http.Start()
	return s
}

// Close waits for every goroutine of the fake's.
func (s *Server) Close() {
	s.mu.Lock()
	if !s.closed {
		s.closed = true
		close(s.done)
		s.dropSockets()
	}
	s.mu.Unlock()
	s.http.Close()
	s.wg.Wait()
}

func (s *Server) Platform() core.Platform { return core.Discord }
func (s *Server) APIURL() string          { return s.http.URL + "/api/" }
func (s *Server) Env() []string           { return []string{"DISCORD_BOT_TOKEN=" + Token} }

// change takes the lock, and returns what releases it and wakes those who wait.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		s.wake()
		s.mu.Unlock()
	}
}

func (s *Server) wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func (s *Server) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

// read returns what f sees under the lock.
func read[T any](s *Server, f func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return f()
}

// await reports whether the condition, read under the lock, came true in time.
func (s *Server) await(limit time.Duration, condition func() bool) bool {
	deadline := time.After(limit)
	for {
		changed := s.Changed()
		if read(s, condition) {
			return true
		}
		select {
		case <-changed:
		case <-deadline:
			return false
		case <-s.done:
			return false
		}
	}
}

func (s *Server) Pings() []string { return read(s, func() []string { return slices.Clone(s.pings) }) }

func (s *Server) Violations() []string {
	return read(s, func() []string { return slices.Clone(s.violations) })
}

// Requests counts the REST requests so far.
func (s *Server) Requests() int { return read(s, func() int { return s.requests }) }

func (s *Server) violate(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

const (
	idEpoch     = 1420070400000
	idTimeShift = 22
)

// newID makes an id that holds the time, as Discord's do.
func (s *Server) newID(at time.Time) string {
	s.sequence = (s.sequence + 1) % (1 << idTimeShift)
	return strconv.FormatInt((at.UnixMilli()-idEpoch)<<idTimeShift|s.sequence, 10)
}

func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func newSecret() string { return fmt.Sprintf("secret-%016x", rand.Uint64()) }

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000+00:00") }
