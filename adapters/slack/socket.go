package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack/socketmode"

	"baton/core/lane"
)

const (
	maxFrameBytes = 16 << 20
	maxAckBytes   = 19_000 // Slack drops an acknowledgement of 20 KB in silence
	writeTimeout  = 10 * time.Second
)

// socket is one Socket Mode connection. socketmode.Client is not used for it:
// that hides why a connection ended, drops the frames behind a warning,
// reconnects without a pause, and withholds events that it cannot parse.
type socket struct {
	conn    *websocket.Conn
	silence time.Duration
	writing sync.Mutex
}

func (c *Chat) dial(ctx context.Context) (*socket, error) {
	// The socket would open with a revoked bot token too, and baton would seem well.
	if _, err := c.signIn(ctx); err != nil {
		return nil, err
	}
	address, err := c.socketURL(ctx)
	if err != nil {
		return nil, err
	}
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, HandshakeTimeout: callTimeout}
	conn, _, err := dialer.DialContext(ctx, address, nil) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, fmt.Errorf("cannot open a WebSocket to Slack; check that no firewall or proxy blocks it: %w", err)
	}
	s := &socket{conn: conn, silence: c.opts.Silence}
	conn.SetReadLimit(maxFrameBytes)
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error { return errors.Join(s.heard(), pong(data)) })
	conn.SetPongHandler(func(string) error { return s.heard() })
	return s, nil
}

func (s *socket) heard() error { return s.conn.SetReadDeadline(time.Now().Add(s.silence)) }

// keepAlive pings, so that a quiet channel is not taken for a dead socket.
// It closes the socket when ctx ends.
func (s *socket) keepAlive(ctx context.Context) {
	defer s.conn.Close()
	for lane.Sleep(ctx, s.silence/3) {
		_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(s.silence/3)) // read reports a failure
	}
}

// read returns the next frame. One that is not JSON comes back empty.
func (s *socket) read() (socketmode.Request, error) {
	var frame socketmode.Request
	_ = s.heard() // fails only on a closed socket, as the read then does
	_, data, err := s.conn.ReadMessage()
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return frame, fmt.Errorf("nothing came from Slack for %s, so baton is reconnecting", s.silence)
	}
	if err != nil {
		return frame, fmt.Errorf("the connection to Slack broke, so baton is reconnecting: %w", err)
	}
	_ = unmarshal(data, &frame)
	return frame, nil
}

// ack reports whether the acknowledgement went out with its payload. If an
// event's does not, Slack repeats the event, which is harmless.
func (s *socket) ack(envelope string, payload *response) bool {
	data, err := json.Marshal(struct {
		Envelope string    `json:"envelope_id"`
		Payload  *response `json:"payload,omitempty"`
	}{envelope, payload})
	if err != nil || len(data) > maxAckBytes {
		return false
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	return s.conn.WriteMessage(websocket.TextMessage, data) == nil
}
