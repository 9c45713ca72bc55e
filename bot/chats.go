package bot

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"baton/adapters/discord"
	"baton/adapters/slack"
	"baton/bot/config"
	"baton/core"
	"baton/core/command"
	"baton/core/lane"
	"baton/store"
)

// verifyFor is how long start-up waits for a platform, before it goes on without.
const verifyFor = 3 * time.Second

// newChats returns the platforms whose tokens are set.
func newChats(c *config.Config, db *store.Store, log *slog.Logger) map[core.Platform]core.Chat {
	chats := map[core.Platform]core.Chat{}
	if s := c.Slack; s.BotToken != "" {
		chats[core.Slack] = slack.New(slack.Options{APIURL: s.APIURL, BotToken: s.BotToken, AppToken: s.AppToken, Log: log})
	}
	if d := c.Discord; d.Token != "" {
		o := discord.Options{APIURL: d.APIURL, Token: d.Token, Commands: command.Specs, Log: log}
		if db.Shared() {
			o.First = db.FirstToSee
		}
		chats[core.Discord] = discord.New(o)
	}
	return chats
}

// verifyChats fails for a token that is refused, but not for a platform that is down.
func (b *Bot) verifyChats(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, verifyFor)
	defer cancel()
	refusals := make(chan error, len(b.chats))
	var wg sync.WaitGroup
	for platform, chat := range b.chats {
		wg.Go(func() {
			switch err := chat.Verify(ctx); {
			case err == nil:
			case lane.OutcomeOf(err) == core.Refused:
				refusals <- errors.New(b.secrets.Hide(err.Error()))
			default:
				b.log.Warn("cannot be reached now; baton keeps trying", "platform", platform, "cause", err)
			}
		})
	}
	wg.Wait()
	close(refusals)
	var all error
	for err := range refusals {
		all = errors.Join(all, err)
	}

	for _, w := range b.team.Load().Workspaces {
		for _, channel := range w.Channels {
			if b.chats[channel.Platform] == nil {
				b.log.Warn("a channel is not listened to, as its platform's tokens are not set",
					"workspace", w.Name, "platform", channel.Platform, "channel", channel.ID)
			}
		}
	}
	return all
}
