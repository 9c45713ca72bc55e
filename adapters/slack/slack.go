// Package slack joins baton to Slack over Socket Mode. An event is acknowledged
// only once the inbox has it, messages arrive in the order that Slack sent
// them, and no post pings anyone but the person it names in Notify.
package slack

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"baton/core"
)

const (
	defaultSilence = 30 * time.Second
	callTimeout    = 30 * time.Second
	fileTimeout    = 10 * time.Minute
)

// Options says which Slack app to be.
type Options struct {
	APIURL   string // "" is Slack's own
	BotToken string
	AppToken string
	Log      *slog.Logger
	Silence  time.Duration // how long a socket may be silent; 0 is 30 seconds
}

// Chat is Slack as a core.Chat.
type Chat struct {
	opts  Options
	log   *slog.Logger
	http  *http.Client
	api   *slack.Client
	files *slack.Client // has the time for a large transfer
	self  atomic.Pointer[slack.AuthTestResponse]

	people cache[person]
	bots   cache[person]
	groups cache[[]slack.UserGroup]
	places cache[place]
}

var _ core.Chat = (*Chat)(nil)

// New makes no request.
func New(opts Options) *Chat {
	opts.APIURL = strings.TrimRight(cmp.Or(opts.APIURL, slack.APIURL), "/") + "/"
	opts.Silence = cmp.Or(opts.Silence, defaultSilence)
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
	}
	c := &Chat{
		opts: opts,
		log:  cmp.Or(opts.Log, slog.Default()),
		http: &http.Client{Transport: transport, Timeout: callTimeout},
	}
	client := func(via *http.Client) *slack.Client {
		return slack.New(opts.BotToken, slack.OptionAppLevelToken(opts.AppToken),
			slack.OptionAPIURL(opts.APIURL), slack.OptionHTTPClient(via))
	}
	c.api = client(c.http)
	c.files = client(&http.Client{Transport: transport, Timeout: fileTimeout, CheckRedirect: c.checkRedirect})
	return c
}

// Platform implements core.Chat.
func (c *Chat) Platform() core.Platform { return core.Slack }

// Verify implements core.Chat.
func (c *Chat) Verify(ctx context.Context) error {
	_, botErr := c.signIn(ctx)
	_, appErr := c.socketURL(ctx)
	var refusals []error
	for _, err := range []error{botErr, appErr} {
		if isBadToken(err) {
			refusals = append(refusals, err)
		}
	}
	if len(refusals) > 0 {
		return refused(errors.Join(refusals...))
	}
	return cmp.Or(botErr, appErr)
}

// Link implements core.Chat.
func (c *Chat) Link(t core.Thread) string {
	self := c.self.Load()
	if self == nil || self.URL == "" || t.ID == "" {
		return ""
	}
	link, _ := url.JoinPath(self.URL, "archives", string(t.Channel.ID), "p"+strings.ReplaceAll(string(t.ID), ".", ""))
	return link
}

// signIn asks Slack who baton is.
func (c *Chat) signIn(ctx context.Context) (*slack.AuthTestResponse, error) {
	if err := botToken.check(c.opts.BotToken); err != nil {
		return nil, err
	}
	self, err := c.api.AuthTestContext(ctx)
	if err == nil && self.UserID == "" {
		err = errEmptyAnswer
	}
	if err != nil {
		return nil, botToken.explainSignIn(err)
	}
	c.self.Store(self)
	return self, nil
}

// identity is signIn, once: Slack may have been down when baton started.
func (c *Chat) identity(ctx context.Context) (*slack.AuthTestResponse, error) {
	if self := c.self.Load(); self != nil {
		return self, nil
	}
	return c.signIn(ctx)
}

// socketURL returns an address that is good for one connection.
func (c *Chat) socketURL(ctx context.Context) (string, error) {
	if err := appToken.check(c.opts.AppToken); err != nil {
		return "", err
	}
	_, address, err := c.api.StartSocketModeContext(ctx)
	if err == nil && address == "" {
		err = errEmptyAnswer
	}
	return address, appToken.explainSignIn(err)
}

func channel(id string) core.Channel {
	return core.Channel{Platform: core.Slack, ID: core.ChannelID(id)}
}
