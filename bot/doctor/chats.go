package doctor

import (
	"context"
	"log/slog"
	"time"

	"baton/adapters/discord"
	"baton/adapters/slack"
	"baton/bot/config"
	"baton/core"
)

const (
	chatLimit = 20 * time.Second
	perPlace  = 2 * time.Second // more for each channel
	askTheBot = "start `baton serve` and mention the bot in the channel: it answers with the line to add to the config"
)

// platform is what differs between the chats.
type platform struct {
	name     string
	tokens   string // their variables
	on       bool
	channels []core.ChannelID
	check    func(context.Context, []core.ChannelID) []core.Finding
	invite   func(context.Context) string // how the bot gets into a channel
}

func chatChecks(c *config.Config) (checks []check) {
	channels := map[core.Platform][]core.ChannelID{}
	for _, w := range c.Team.Workspaces {
		for _, channel := range w.Channels {
			channels[channel.Platform] = append(channels[channel.Platform], channel.ID)
		}
	}
	quiet := slog.New(slog.DiscardHandler)
	s := slack.New(slack.Options{APIURL: c.Slack.APIURL, BotToken: c.Slack.BotToken, AppToken: c.Slack.AppToken, Log: quiet})
	d := discord.New(discord.Options{APIURL: c.Discord.APIURL, Token: c.Discord.Token, Log: quiet})
	for _, p := range []platform{
		{"Slack", "SLACK_BOT_TOKEN and SLACK_APP_TOKEN", c.Slack.BotToken != "", channels[core.Slack], s.Check,
			func(context.Context) string { return "type `/invite @baton` in a channel" }},
		{"Discord", "DISCORD_BOT_TOKEN", c.Discord.Token != "", channels[core.Discord], d.Check,
			func(ctx context.Context) string {
				link, err := d.Invite(ctx)
				if err != nil {
					link = "the link that `baton init --steps` prints"
				}
				return "invite the bot with " + link
			}},
	} {
		if p.on || len(p.channels) > 0 {
			checks = append(checks, p.examine)
		}
	}
	if checks == nil {
		return []check{single(func(context.Context) core.Finding {
			return core.Finding{Subject: "chat: no token is set, so there are only the dashboard and `baton ask`"}
		})}
	}
	return checks
}

func (p platform) examine(ctx context.Context) []core.Finding {
	if !p.on {
		return []core.Finding{{Subject: p.name, Problem: "the config has " + p.name + " channels, but no token for them",
			Cure: "set " + p.tokens + " in the .env beside the config: `baton init --steps` says where to get one"}}
	}
	ctx, cancel := context.WithTimeout(ctx, chatLimit+perPlace*time.Duration(len(p.channels)))
	defer cancel()
	findings := p.check(ctx, p.channels)
	if len(p.channels) == 0 {
		findings = append(findings, core.Finding{Subject: p.name + " channels", Problem: "no workspace has one", Cure: p.invite(ctx) + " and then " + askTheBot})
	}
	return findings
}
