// Package fakeslack is Slack on loopback: the Web API and Socket Mode of one
// workspace with one app. It refuses what Slack refuses, and where Slack's
// behaviour is not documented it does what is worst for the app.
package fakeslack

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

// The app's credentials and ids.
const (
	BotToken  = "xoxb-1000000000-2000000000-madeUpForTheFakeSlack"
	AppToken  = "xapp-1-A07BATON001-3000000000-madeUpForTheFakeSlack"
	TeamID    = "T07TEAM0001"
	BotUserID = "U07BATON001"
	BotID     = "B07BATON001"
	appID     = "A07BATON001"
)

// Object is a JSON object.
type Object = map[string]any

// Server is a fake Slack.
type Server struct {
	url   string
	http  *http.Server
	tasks sync.WaitGroup

	mu         sync.Mutex // guards all below
	changed    chan struct{}
	closed     bool
	serial     int64
	clock      int64 // the newest ts, in microseconds
	age        time.Duration
	channels   map[core.ChannelID]*channel
	users      map[core.UserID]*user
	groups     []*group
	handles    map[string]string // the token that the client makes of "@name"
	files      map[string]*file
	pings      []string
	violations []string
	calls      map[string]int
	granted    []string
	used       map[string]bool

	link         link
	interactions map[string]*interaction // by envelope
	private      map[string]bool         // the buttons of private replies
	trouble      trouble
}

var _ fakechat.Service = (*Server)(nil)

// New starts a server, whose app has every scope.
func New() *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0") //nolint:noctx // loopback does not wait
	if err != nil {
		panic(err)
	}
	s := &Server{
		url: "http://" + listener.Addr().String(), changed: make(chan struct{}),
		channels: map[core.ChannelID]*channel{}, files: map[string]*file{},
		users:   map[core.UserID]*user{BotUserID: {ID: BotUserID, Name: "baton", Team: TeamID, Bot: true, botID: BotID}},
		handles: map[string]string{"baton": "<@" + BotUserID + ">", "here": "<!here>", "channel": "<!channel>", "everyone": "<!everyone>"},
		calls:   map[string]int{}, granted: allScopes, used: map[string]bool{},
		link:         link{tickets: map[string]bool{}, unacked: map[string]*time.Timer{}, retryAfter: ackWithin},
		interactions: map[string]*interaction{}, private: map[string]bool{},
		trouble: trouble{faults: map[string][]fakechat.Fault{}, codes: map[string][]string{}, pageSize: 200},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /link", s.serveSocket)
	mux.HandleFunc("POST /respond/{envelope}", s.serveResponse)
	mux.HandleFunc("POST /upload/{file}", s.serveUpload)
	mux.HandleFunc("GET /files-pri/{file}/{name}", s.serveDownload)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!DOCTYPE html><title>Sign in</title>") })
	for id, name := range map[core.UserID]string{"USLACKBOT": "Slackbot", "USLACK": "Slack"} {
		s.users[id] = &user{ID: id, Name: name, Team: TeamID} // not marked as bots
	}
	s.http = &http.Server{Handler: mux}
	s.tasks.Go(func() { _ = s.http.Serve(listener) })
	return s
}

func (s *Server) Platform() core.Platform { return core.Slack }
func (s *Server) APIURL() string          { return s.url + "/api/" }

func (s *Server) Env() []string {
	return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken}
}

func (s *Server) Close() {
	_ = s.http.Close()
	defer s.tasks.Wait()
	defer s.change()()
	s.closed = true
	s.link.drop()
	for _, retry := range s.link.unacked {
		retry.Stop()
	}
}

// change takes the lock, and returns what gives it back and wakes those who watch.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

func read[T any](s *Server, get func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get()
}

func (s *Server) Changed() <-chan struct{} { return read(s, func() chan struct{} { return s.changed }) }
func (s *Server) Pings() []string          { return read(s, func() []string { return slices.Clone(s.pings) }) }

func (s *Server) Violations() []string {
	return read(s, func() []string { return slices.Clone(s.violations) })
}

// Calls counts the requests for a method of the Web API, refused ones too.
func (s *Server) Calls(method string) int { return read(s, func() int { return s.calls[method] }) }

func (s *Server) Posts(in core.Thread) []fakechat.Posted {
	return read(s, func() (posts []fakechat.Posted) {
		for _, m := range s.channel(in.Channel.ID).thread(string(in.ID)) {
			if m.shown != nil {
				posts = append(posts, *m.shown)
			}
		}
		return posts
	})
}

// Opened leaves out the public replies to commands.
func (s *Server) Opened(in core.ChannelID) []core.Thread {
	return read(s, func() (threads []core.Thread) {
		ch := s.channel(in)
		for _, m := range ch.timeline {
			if m.shown != nil && !m.response {
				threads = append(threads, ch.sent(m).Thread)
			}
		}
		return threads
	})
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return prefix + "0" + strings.ToUpper(strconv.FormatInt(20_000_000_000_000+s.serial*7919, 36))
}

// violation records a malformed request, and returns Slack's code for it.
func (s *Server) violation(code, format string, args ...any) string {
	s.violations = append(s.violations, code+": "+fmt.Sprintf(format, args...))
	return code
}
