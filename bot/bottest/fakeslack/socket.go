package fakeslack

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	ackWithin    = 3 * time.Second
	pingEvery    = 10 * time.Second
	retries      = 3
	maxSockets   = 10
	maxAckBytes  = 20_000
	writeTimeout = 10 * time.Second
)

// link is the state of Socket Mode.
type link struct {
	tickets    map[string]bool
	sockets    []*socket
	connects   int
	turn       int
	unacked    map[string]*time.Timer // by envelope
	retryAfter time.Duration
}

type socket struct {
	conn  *websocket.Conn
	queue []json.RawMessage // under Server.mu, like deaf
	deaf  bool
	wake  chan struct{}
}

func (sock *socket) send(frame json.RawMessage) {
	if sock.deaf {
		return
	}
	sock.queue = append(sock.queue, frame)
	select {
	case sock.wake <- struct{}{}:
	default:
	}
}

// send gives a frame to any one socket, and reports whether there was one.
func (l *link) send(frame Object) bool {
	if len(l.sockets) == 0 {
		return false
	}
	l.turn++
	l.sockets[l.turn%len(l.sockets)].send(encode(frame))
	return true
}

func (l *link) drop() {
	for _, sock := range l.sockets {
		_ = sock.conn.Close()
	}
	l.sockets = nil
}

func (s *Server) openConnection(*call) (Object, string) {
	ticket := s.newID("K")
	s.link.tickets[ticket] = true
	return Object{"url": "ws" + strings.TrimPrefix(s.url, "http") + "/link?ticket=" + ticket}, ""
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer s.change()()
	ticket := r.FormValue("ticket")
	if !s.link.tickets[ticket] || s.closed || s.trouble.down {
		_ = conn.Close()
		return
	}
	delete(s.link.tickets, ticket)
	sock := &socket{conn: conn, wake: make(chan struct{}, 1)}
	s.link.connects++
	s.link.sockets = append(s.link.sockets, sock)
	sock.send(encode(Object{"type": "hello", "num_connections": len(s.link.sockets), "connection_info": Object{"app_id": appID}}))
	if len(s.link.sockets) > maxSockets {
		sock.send(disconnect("too_many_websockets"))
	} else if s.trouble.turnAway != "" {
		sock.send(disconnect(s.trouble.turnAway))
	}
	ended := make(chan struct{})
	s.tasks.Go(func() { s.listen(sock); close(ended) })
	s.tasks.Go(func() { s.speak(sock, ended) })
}

func disconnect(reason string) json.RawMessage {
	return encode(Object{"type": "disconnect", "reason": reason})
}

func (s *Server) control(sock *socket, kind int, data string) {
	if !read(s, func() bool { return sock.deaf }) {
		_ = sock.conn.WriteControl(kind, []byte(data), time.Now().Add(writeTimeout)) // listen notices a failure
	}
}

func (s *Server) speak(sock *socket, ended <-chan struct{}) {
	pings := time.NewTicker(pingEvery)
	defer pings.Stop()
	for {
		select {
		case <-ended:
			return
		case <-pings.C:
			s.control(sock, websocket.PingMessage, "")
		case <-sock.wake:
			s.mu.Lock()
			frames := sock.queue
			sock.queue = nil
			s.mu.Unlock()
			for _, frame := range frames {
				_ = sock.conn.WriteMessage(websocket.TextMessage, frame)
			}
		}
	}
}

func (s *Server) listen(sock *socket) {
	sock.conn.SetPingHandler(func(data string) error { s.control(sock, websocket.PongMessage, data); return nil })
	for {
		_, data, err := sock.conn.ReadMessage()
		if err != nil {
			break
		}
		s.acknowledge(data)
	}
	_ = sock.conn.Close()
	defer s.change()()
	s.link.sockets = slices.DeleteFunc(s.link.sockets, func(other *socket) bool { return other == sock })
}

func (s *Server) acknowledge(data []byte) {
	defer s.change()()
	var ack struct {
		Envelope string    `json:"envelope_id"`
		Payload  *response `json:"payload"`
	}
	if err := json.Unmarshal(data, &ack); err != nil || ack.Envelope == "" || len(data) >= maxAckBytes {
		s.violation("bad_ack", "%d bytes: %.100s", len(data), data)
		return
	}
	if retry := s.link.unacked[ack.Envelope]; retry != nil {
		retry.Stop()
		delete(s.link.unacked, ack.Envelope)
	}
	if in := s.interactions[ack.Envelope]; in != nil && !in.acked {
		in.acked = true
		if ack.Payload != nil && in.command {
			if ack.Payload.Type == "in_channel" { // shares the command too, as the person's own message
				s.add(in.ch, &message{User: in.by, Text: in.typed})
			}
			s.show(in, *ack.Payload)
		}
	}
}

// raise sends an event. With no socket open it is lost.
func (s *Server) raise(event json.RawMessage) {
	payload := Object{"type": "event_callback", "team_id": TeamID, "api_app_id": appID, "event_id": s.newID("Ev"), "event": event}
	if len(s.link.sockets) == 0 {
		return
	}
	s.attempt(payload, 0)
	switch {
	case !s.trouble.strikes():
	case s.trouble.random.IntN(2) == 0:
		s.attempt(payload, 1)
	default:
		s.link.drop()
	}
}

func (s *Server) attempt(payload Object, n int) {
	envelope := s.newID("E")
	s.link.send(Object{"type": "events_api", "envelope_id": envelope, "retry_attempt": n, "payload": payload})
	s.link.unacked[envelope] = time.AfterFunc(s.link.retryAfter, func() {
		defer s.change()()
		if s.link.unacked[envelope] != nil && n < retries && !s.closed {
			s.attempt(payload, n+1)
		}
		delete(s.link.unacked, envelope)
	})
}

// RetryAfter sets the wait before each of an event's three retries, and before
// it is lost. It is three seconds at first, where Slack goes on to minutes.
func (s *Server) RetryAfter(wait time.Duration) {
	defer s.change()()
	s.link.retryAfter = wait
}

// Raise sends any JSON as an event.
func (s *Server) Raise(event string) {
	defer s.change()()
	s.raise(json.RawMessage(event))
}

// SendFrame sends any text to each socket.
func (s *Server) SendFrame(frame string) {
	defer s.change()()
	for _, sock := range s.link.sockets {
		sock.send(json.RawMessage(frame))
	}
}

func (s *Server) Connects() int { return read(s, func() int { return s.link.connects }) }
func (s *Server) Unacked() int  { return read(s, func() int { return len(s.link.unacked) }) }

// Connections counts deaf sockets too, as Slack sends them events.
func (s *Server) Connections() int { return read(s, func() int { return len(s.link.sockets) }) }

func (s *Server) DropSockets() {
	defer s.change()()
	s.link.drop()
}

func (s *Server) GoDeaf() {
	defer s.change()()
	for _, sock := range s.link.sockets {
		sock.deaf = true
	}
}
