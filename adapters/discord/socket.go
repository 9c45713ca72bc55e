package discord

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"baton/core"
)

const (
	intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent

	handshakeTimeout = 30 * time.Second
	// deadlockGrace is how long Open gets to return once its socket is closed.
	deadlockGrace = time.Second

	closeBadToken  = 4004
	closeBadIntent = 4014
)

var (
	errSilent    = errors.New("the connection to Discord fell silent; baton is replacing it")
	errDropped   = errors.New("the connection to Discord was closed; baton is replacing it")
	errNoSession = errors.New("the connection to Discord gave no session; baton is trying again")
	errRejected  = errors.New("this version of baton speaks a protocol that Discord refuses: update baton")
)

// listen holds one connection until it ends, and says whether it ever worked
// and why it ended. handle runs on the goroutine that reads heartbeats, so it
// must be quick. The library takes a second to close, which wg waits for.
//
// Each connection has a Session of its own, since the library can deadlock one.
func (c *Chat) listen(ctx context.Context, wg *sync.WaitGroup, address string, handle func(context.Context, *discordgo.Event)) (wasReady bool, cause error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)

	var ready atomic.Bool
	s := newSession(c.api.session.Token)
	s.Identify.Intents = intents
	s.Client = gatewayAt(address)
	s.Dialer = &websocket.Dialer{
		Proxy: http.ProxyFromEnvironment,
		NetDial: func(network, host string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, host)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { conn.Close() })
			return watchedConn{conn, c.silence, func(cause error) {
				if ready.Load() { // until then Open says better what went wrong
					end(cause)
				}
			}}, nil
		},
	}
	s.AddHandler(func(s *discordgo.Session, e *discordgo.Event) {
		if e.Type == "READY" {
			ready.Store(true)
			// Told that its session is invalid, the library identifies again, at
			// once and without end, and too many of those cost the bot its token.
			// Without the token Discord hangs up instead, and Run sets the pace.
			s.Token, s.Identify.Token = "", ""
		}
		if ctx.Err() == nil {
			handle(ctx, e)
		}
	})
	s.AddHandler(func(s *discordgo.Session, _ *discordgo.Connect) {
		if !ready.Load() {
			s.Token, s.Identify.Token = "", ""
			end(&core.ChatError{Outcome: core.NotSent, After: c.sessionGap, Err: errNoSession})
		}
	})

	watchdog := time.AfterFunc(min(c.silence, handshakeTimeout), func() { end(errSilent) })
	defer watchdog.Stop()
	opened := make(chan struct{})
	go func() {
		defer close(opened)
		err := s.Open()
		if watchdog.Stop(); err != nil {
			end(explainOpen(err))
		}
	}()
	<-ctx.Done()

	wg.Go(func() {
		select {
		case <-opened:
			s.Close()
		case <-time.After(deadlockGrace):
			// Open waits for a lock that it holds itself. Nothing can free it.
			c.log.Warn("abandoned a connection that hung in its handshake")
		}
	})
	return ready.Load(), context.Cause(ctx)
}

// gatewayAt answers the one request that the library makes before it dials.
func gatewayAt(address string) *http.Client {
	return &http.Client{Transport: roundTripper(func(*http.Request) (*http.Response, error) {
		answer, err := json.Marshal(map[string]string{"url": address})
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(answer))}, err
	})}
}

func explainOpen(err error) error {
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		switch {
		case closed.Code == closeBadToken:
			return errToken
		case closed.Code == closeBadIntent:
			return errIntent
		case closed.Code >= 4010 && closed.Code <= 4013: // sharding, version, intents
			return fmt.Errorf("%w (close code %d)", errRejected, closed.Code)
		}
	}
	return fmt.Errorf("cannot connect to Discord; baton is trying again: %w", err)
}

// watchedConn reports the end of a socket, which the library does a second
// late, and takes a long silence for an end.
type watchedConn struct {
	net.Conn
	silence time.Duration
	ended   func(cause error)
}

func (w watchedConn) Read(p []byte) (int, error) {
	_ = w.SetReadDeadline(time.Now().Add(w.silence)) // it fails only where Read does too
	n, err := w.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		w.ended(errSilent)
	} else if err != nil {
		w.ended(errDropped)
	}
	return n, err
}

func (w watchedConn) Close() error {
	w.ended(errDropped)
	return w.Conn.Close()
}
