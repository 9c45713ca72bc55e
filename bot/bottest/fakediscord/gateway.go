package fakediscord

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// Op is an operation of the gateway.
type Op int

const (
	opHeartbeat      Op = 1
	opIdentify       Op = 2
	opResume         Op = 6
	OpReconnect      Op = 7
	OpInvalidSession Op = 9
	OpHeartbeatAck   Op = 11
	OpSilence        Op = -1 // nothing at all
)

const (
	sessionsPerDay = 1000
	closeBadToken  = 4004
	closeBadIntent = 4014

	intentGuilds         = 1
	intentGuildMessages  = 1 << 9
	intentDirectMessages = 1 << 12
	intentMessageContent = 1 << 15

	// pulse is how often the fake asks for a heartbeat, as Discord may. It lets
	// a test take a short silence for a dead socket.
	pulse = 50 * time.Millisecond
)

type gateway struct {
	sockets    map[*socket]bool
	connects   int
	identifies int
	budget     int
	heartbeat  time.Duration
	sessionGap time.Duration
	lastReady  time.Time
	forHello   []Op
	forReady   []Op
}

// socket is guarded by the server's lock. A session ends with its socket,
// which Discord is free to do, so a Resume is always refused.
type socket struct {
	conn      *websocket.Conn
	outbox    [][]byte
	wake      chan struct{}
	closeCode int
	sequence  int
	ready     bool
	deaf      bool
}

func (s *Server) Connections() int {
	return read(s, func() (n int) {
		for sock := range s.gateway.sockets {
			if sock.ready {
				n++
			}
		}
		return n
	})
}

func (s *Server) Connects() int { return read(s, func() int { return s.gateway.connects }) }
func (s *Server) Unacked() int  { return 0 }

// Identifies counts the sessions that the bot has asked for with its token.
func (s *Server) Identifies() int { return read(s, func() int { return s.gateway.identifies }) }

// SetSessionBudget sets how many of the day's 1,000 sessions are left.
func (s *Server) SetSessionBudget(left int) {
	defer s.change()()
	s.gateway.budget = left
}

// SetSessionGap refuses a session that is asked for sooner than that after the
// last one. Discord's gap is five seconds.
func (s *Server) SetSessionGap(gap time.Duration) {
	defer s.change()()
	s.gateway.sessionGap = gap
}

// SetHeartbeat makes later sockets announce that interval and otherwise keep
// quiet, as Discord does at 41.25 seconds. Use it to measure an idle baton.
func (s *Server) SetHeartbeat(interval time.Duration) {
	defer s.change()()
	s.gateway.heartbeat = interval
}

// InPlaceOfHello greets each of the next sockets with one of ops.
func (s *Server) InPlaceOfHello(ops ...Op) {
	defer s.change()()
	s.gateway.forHello = ops
}

// InPlaceOfReady answers each of the next Identifies with one of ops.
func (s *Server) InPlaceOfReady(ops ...Op) {
	defer s.change()()
	s.gateway.forReady = ops
}

// Inject sends op on the open sockets.
func (s *Server) Inject(op Op) {
	defer s.change()()
	for sock := range s.gateway.sockets {
		sock.sendOp(op)
	}
}

// Dispatch sends any event.
func (s *Server) Dispatch(kind string, data Object) {
	defer s.change()()
	s.dispatch(kind, data)
}

func (s *Server) DropSockets() {
	defer s.change()()
	s.dropSockets()
}

func (s *Server) dropSockets() {
	for sock := range s.gateway.sockets {
		s.drop(sock)
	}
}

func (s *Server) drop(sock *socket) {
	sock.conn.Close()
	delete(s.gateway.sockets, sock)
}

func (s *Server) GoDeaf() {
	defer s.change()()
	for sock := range s.gateway.sockets {
		sock.deaf = true
	}
}

func (s *Server) dispatch(kind string, data Object) {
	for sock := range s.gateway.sockets {
		if !sock.ready {
			continue
		}
		if kind != "INTERACTION_CREATE" && s.trouble.strikes() {
			if s.trouble.random.IntN(2) == 0 {
				s.drop(sock)
				continue
			}
			sock.dispatch(kind, data)
		}
		sock.dispatch(kind, data)
	}
}

func (sock *socket) dispatch(kind string, data Object) {
	sock.sequence++
	sock.send(Object{"op": 0, "s": sock.sequence, "t": kind, "d": data})
}

func (sock *socket) sendOp(op Op) {
	if op == OpInvalidSession {
		sock.ready = false
	}
	if op != OpSilence {
		sock.send(Object{"op": op, "d": false})
	}
}

func (sock *socket) send(frame Object) {
	if !sock.deaf {
		sock.outbox = append(sock.outbox, marshal(frame))
		sock.rouse()
	}
}

func (sock *socket) hangUp(code int) {
	sock.ready, sock.closeCode = false, code
	sock.rouse()
}

func (sock *socket) rouse() {
	select {
	case sock.wake <- struct{}{}:
	default:
	}
}

func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Errorf("fakediscord: %w", err))
	}
	return data
}

func (s *Server) gatewayInfo(*request) *answer {
	return ok(Object{
		"url": "ws" + strings.TrimPrefix(s.http.URL, "http") + "/gateway", "shards": 1,
		"session_start_limit": Object{"total": sessionsPerDay, "remaining": s.gateway.budget, "reset_after": 86_400_000, "max_concurrency": 1},
	})
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.wg.Add(1) // while the HTTP server still waits for this request
	defer s.wg.Done()
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	sock := &socket{conn: conn, wake: make(chan struct{}, 1)}
	pulsing := s.greet(sock)

	gone := make(chan struct{})
	defer close(gone)
	s.wg.Go(func() { s.write(sock, pulsing, gone) })
	for {
		var f frame
		err := conn.ReadJSON(&f)
		if err == nil && f.Op == opHeartbeat { // no change that anyone waits for
			s.mu.Lock()
			sock.sendOp(OpHeartbeatAck)
			s.mu.Unlock()
			continue
		}
		done := s.change()
		if err != nil {
			s.drop(sock)
			done()
			return
		}
		s.receive(sock, f)
		done()
	}
}

func (s *Server) greet(sock *socket) (pulsing bool) {
	defer s.change()()
	g := &s.gateway
	g.sockets[sock] = true
	g.connects++
	switch {
	case s.closed || s.trouble.down:
		s.drop(sock)
	case len(g.forHello) > 0:
		sock.sendOp(g.forHello[0])
		g.forHello = g.forHello[1:]
	default:
		sock.send(Object{"op": 10, "d": Object{"heartbeat_interval": cmp.Or(g.heartbeat.Milliseconds(), 41250)}})
	}
	return g.heartbeat == 0
}

func (s *Server) write(sock *socket, pulsing bool, gone <-chan struct{}) {
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	if !pulsing {
		ticker.Stop()
	}
	for {
		ticked := false
		select {
		case <-gone:
			return
		case <-sock.wake:
		case <-ticker.C:
			ticked = true
		}
		s.mu.Lock()
		if ticked && sock.ready {
			sock.sendOp(opHeartbeat)
		}
		frames, closeCode := sock.outbox, sock.closeCode
		sock.outbox = nil
		s.mu.Unlock()

		// The reader notices a socket that has failed.
		for _, frame := range frames {
			_ = sock.conn.WriteMessage(websocket.TextMessage, frame)
		}
		if closeCode != 0 {
			_ = sock.conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(closeCode, ""))
			return
		}
	}
}

type frame struct {
	Op   Op              `json:"op"`
	Data json.RawMessage `json:"d"`
}

func (s *Server) receive(sock *socket, f frame) {
	var identify struct {
		Token   string `json:"token"`
		Intents int    `json:"intents"`
	}
	g := &s.gateway
	switch {
	case f.Op == opResume:
		sock.sendOp(OpInvalidSession)
		return
	case f.Op != opIdentify || json.Unmarshal(f.Data, &identify) != nil:
		s.violate("gateway: unexpected op %d", f.Op)
		return
	case strings.TrimPrefix(identify.Token, "Bot ") != Token || s.revoked:
		sock.hangUp(closeBadToken)
		return
	}
	g.identifies++
	if g.budget--; g.budget < 0 {
		s.violate("gateway: past the day's budget of sessions, so the token is reset")
		s.revoked = true
	}
	const needed = intentGuilds | intentGuildMessages | intentDirectMessages | intentMessageContent
	switch {
	case identify.Intents != needed:
		s.violate("gateway: intents are %d, where %d are needed", identify.Intents, needed)
		sock.hangUp(closeBadIntent)
	case s.noContent:
		sock.hangUp(closeBadIntent)
	case len(g.forReady) > 0:
		sock.sendOp(g.forReady[0])
		g.forReady = g.forReady[1:]
	case time.Since(g.lastReady) < g.sessionGap:
		sock.sendOp(OpInvalidSession)
	default:
		g.lastReady = time.Now()
		s.welcome(sock)
	}
}

func (s *Server) welcome(sock *socket) {
	sock.ready = true
	sock.dispatch("READY", Object{
		"v": 9, "session_id": newSecret(), "user": s.users[BotID], "application": Object{"id": ApplicationID},
		"guilds": []Object{{"id": GuildID, "unavailable": true}},
	})
	channels, threads := []Object{}, []Object{}
	for _, ch := range s.channels {
		switch {
		case ch.kind == directChannel || ch.archived() || ch.parent != nil && !s.sees(ch):
		case ch.parent != nil:
			threads = append(threads, ch.object())
		case !s.sees(ch):
			channels = append(channels, Object{"id": ch.id, "type": ch.kind, "name": "___hidden___", "flags": obfuscated})
		default:
			o := ch.object()
			delete(o, "guild_id") // as Discord does here
			channels = append(channels, o)
		}
	}
	sock.dispatch("GUILD_CREATE", Object{"id": GuildID, "roles": s.roleList(), "channels": channels, "threads": threads})
}
