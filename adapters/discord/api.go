package discord

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"baton/core"
	"baton/core/lane"
)

const (
	readRetries     = 3
	requestTimeout  = 30 * time.Second
	transferTimeout = 10 * time.Minute // for a request that carries a file
)

// api makes REST requests. Its errors are *core.ChatError, and quote no URL,
// since those of webhooks and interactions hold tokens.
type api struct {
	base      string
	session   *discordgo.Session
	transport *http.Transport
	limits    *limits
	patient   bool
	exempt    bool // from the global rate limit
}

func newAPI(apiURL, token string) api {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	return api{
		base:      strings.TrimRight(apiURL, "/") + "/v" + discordgo.APIVersion,
		session:   newSession("Bot " + token),
		transport: transport,
		limits:    &limits{until: map[string]time.Time{}},
	}
}

// newSession switches off all that the library would repeat, reorder or print.
func newSession(authorization string) *discordgo.Session {
	s, _ := discordgo.New(authorization) // it has no way to fail
	s.MaxRestRetries = 0
	s.ShouldRetryOnRateLimit = false
	s.ShouldReconnectOnError = false
	s.StateEnabled = false
	s.SyncEvents = true
	s.LogLevel = discordgo.LogError - 1
	return s
}

// patiently returns an api that waits out rate limits, and repeats a read that
// fails in passing: one among hundreds must not send a catch-up back to its start.
func (a api) patiently() api {
	a.patient = true
	return a
}

// replying returns a patient api for the replies to an interaction.
func (a api) replying() api {
	a.exempt = true
	return a.patiently()
}

// upload is a request body with a file.
type upload struct {
	payload any
	file    *core.File
}

func (a api) get(ctx context.Context, path string, result any) error {
	return a.call(ctx, http.MethodGet, path, nil, result)
}

func (a api) call(ctx context.Context, method, path string, body, result any) error {
	for failures := 0; ; {
		err := a.once(ctx, method, path, body, result)
		if err == nil || !a.patient {
			return err
		}
		wait := waitOf(err)
		if !errors.Is(err, errRateLimited) {
			if failures++; method != http.MethodGet || lane.OutcomeOf(err) != core.Unknown || failures > readRetries {
				return err
			}
			wait = 25 * time.Millisecond << failures
		}
		if !lane.Sleep(ctx, wait) {
			return err
		}
	}
}

func (a api) once(ctx context.Context, method, path string, body, result any) error {
	route := routeOf(method, path)
	if wait := a.limits.wait(route, a.exempt); wait > 0 {
		return rateLimited(wait)
	}
	contentType, data, timeout, err := encode(body)
	if err != nil {
		return refused(err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// The library loses the status of some answers, so it is noted on the way.
	var status int
	var header http.Header
	client := &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			response, err := a.transport.RoundTrip(r)
			if err == nil {
				status, header = response.StatusCode, response.Header
			}
			return response, err
		}),
	}
	// A shared bucket would sleep, deaf to ctx. A new one never does.
	bucket := discordgo.NewRatelimiter().LockBucket(route)
	answer, err := a.session.RequestWithLockedBucket(method, a.base+path, contentType, data, bucket, 0,
		discordgo.WithContext(ctx), discordgo.WithClient(client))

	if header.Get("X-RateLimit-Remaining") == "0" {
		a.limits.hold(route, seconds(header.Get("X-RateLimit-Reset-After")))
	}
	switch {
	case status == http.StatusTooManyRequests:
		return a.limits.exceeded(route, readError(status, answer), header)
	case status >= http.StatusMultipleChoices:
		return readError(status, answer).classify()
	case err != nil:
		return unreachable(err)
	case result == nil:
		return nil
	}
	if err := json.Unmarshal(answer, result); err != nil {
		return &core.ChatError{Err: fmt.Errorf("cannot read Discord's answer: %w", err)}
	}
	return nil
}

func encode(body any) (contentType string, data []byte, timeout time.Duration, err error) {
	switch b := body.(type) {
	case nil:
		return "", nil, requestTimeout, nil
	case upload:
		file := &discordgo.File{Name: fileName(b.file.Name), Reader: bytes.NewReader(b.file.Data)}
		contentType, data, err = discordgo.MultipartBodyWithJSON(b.payload, []*discordgo.File{file})
		return contentType, data, transferTimeout, err
	}
	data, err = json.Marshal(body)
	return "application/json", data, requestTimeout, err
}

// unreachable describes a request that got no answer.
func unreachable(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	outcome := core.Unknown
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		outcome = core.NotSent
	}
	return &core.ChatError{Outcome: outcome, Err: fmt.Errorf("no answer from Discord: %w", err)}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// pathf builds a path in which no part can pass for more than one segment.
func pathf(format string, parts ...string) string {
	escaped := make([]any, len(parts))
	for i, part := range parts {
		escaped[i] = url.QueryEscape(part)
	}
	return fmt.Sprintf(format, escaped...)
}

// limits remembers which routes are used up. Discord bans an address that
// keeps running into them.
type limits struct {
	mu    sync.Mutex
	until map[string]time.Time
}

const everyRoute = ""

// minorParts of a path do not tell limits apart: only a channel, a server or a webhook does.
var minorParts = regexp.MustCompile(`(/messages/|/members/)\d+|\?.*`)

func routeOf(method, path string) string {
	return method + " " + minorParts.ReplaceAllString(path, "$1")
}

func (l *limits) wait(route string, exempt bool) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	wait := time.Until(l.until[route])
	if !exempt {
		wait = max(wait, time.Until(l.until[everyRoute]))
	}
	return wait
}

func (l *limits) hold(route string, d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(l.until, func(_ string, until time.Time) bool { return until.Before(now) })
	if until := now.Add(d); until.After(l.until[route]) {
		l.until[route] = until
	}
}

func (l *limits) exceeded(route string, e *apiError, header http.Header) error {
	wait := cmp.Or(time.Duration(e.RetryAfter*float64(time.Second)), seconds(header.Get("Retry-After")), 5*time.Second)
	if e.Global || e.RetryAfter == 0 { // without a wait in the body, it is the proxy in front of all routes
		route = everyRoute
	}
	l.hold(route, wait)
	return rateLimited(wait)
}

func rateLimited(wait time.Duration) error {
	return &core.ChatError{Outcome: core.NotSent, After: wait, Err: errRateLimited}
}

func seconds(s string) time.Duration {
	d, _ := strconv.ParseFloat(s, 64) // a missing header asks for no wait
	return time.Duration(d * float64(time.Second))
}
