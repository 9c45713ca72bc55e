// Package discord connects baton to Discord.
//
// Messages reach the inbox in the order of their arrival, and whenever one had
// to be let go the inbox is told to catch up. Every post carries a
// marker, so one whose answer was lost can be found and is not sent again.
package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"baton/core"
)

const (
	defaultAPIURL = "https://discord.com/api/"
	// Discord answers a heartbeat about every 41 seconds: two may go missing.
	defaultSilence = 100 * time.Second
	// Discord gives a bot one new session in this time, and refuses any more.
	sessionGap = 5 * time.Second
)

// Options configures a Chat. Only Token is required.
type Options struct {
	APIURL   string // the version segment follows it
	Token    string
	Commands []core.CommandSpec // the subcommands of /baton
	Log      *slog.Logger
	Silence  time.Duration // how long a socket may be silent; 0 is the default

	// First, if set, is asked before a command or a press is acted on. Discord sends each to every connection of the bot.
	First func(interaction string) (bool, error)
}

// Chat is one Discord bot, in any number of servers.
type Chat struct {
	api        api
	known      directory
	directs    directs
	hooks      webhooks
	marking    marking
	commands   []core.CommandSpec
	log        *slog.Logger
	silence    time.Duration
	sessionGap time.Duration
	first      func(string) (bool, error)
}

var _ core.Chat = (*Chat)(nil)

// New makes no network call.
func New(o Options) *Chat {
	token := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(o.Token), "Bot "))
	return &Chat{
		api:        newAPI(cmp.Or(o.APIURL, defaultAPIURL), token),
		known:      directory{channels: map[string]channel{}, roles: map[string]map[string]role{}},
		directs:    directs{channels: map[core.UserID]core.ChannelID{}},
		commands:   o.Commands,
		log:        cmp.Or(o.Log, slog.Default()).With("platform", core.Discord),
		silence:    cmp.Or(o.Silence, defaultSilence),
		first:      o.First,
		sessionGap: sessionGap,
	}
}

// Platform returns core.Discord.
func (c *Chat) Platform() core.Platform { return core.Discord }

// Verify refuses only a bad token. A missing intent can be switched on while
// baton runs, so Run reports that one and keeps trying.
func (c *Chat) Verify(ctx context.Context) error {
	if strings.ContainsFunc(c.api.session.Token[len("Bot "):], func(r rune) bool { return r <= ' ' || r > '~' }) {
		return refused(errToken)
	}
	_, err := c.identify(ctx, c.api)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errToken):
		return refused(errToken)
	}
	return &core.ChatError{Outcome: core.NotSent, After: waitOf(err), Err: err}
}

// Link knows a channel's server once baton has connected or posted there.
func (c *Chat) Link(t core.Thread) string {
	guild := "@me"
	if !t.Direct {
		parent, ok := c.known.channel(string(t.Channel.ID))
		if !ok {
			return ""
		}
		guild = parent.GuildID
	}
	return fmt.Sprintf("https://discord.com/channels/%s/%s", guild, cmp.Or(string(t.ID), string(t.Channel.ID)))
}

// backoff is the wait after that many failures in a row.
func backoff(failures int) time.Duration {
	return min(50*time.Millisecond<<min(failures, 16), time.Minute)
}
