package discord

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/bwmarrin/discordgo"

	"baton/core"
)

// permissions are all that baton's requests need.
var permissions = []struct {
	bit     int64
	name    string
	without string
}{
	{discordgo.PermissionViewChannel, "View Channel", "it sees nothing there"},
	{discordgo.PermissionSendMessages, "Send Messages", "schedules cannot post"},
	{discordgo.PermissionCreatePublicThreads, "Create Public Threads", "a call in the channel gets no thread, and so no answer"},
	{discordgo.PermissionSendMessagesInThreads, "Send Messages in Threads", "it cannot answer"},
	{discordgo.PermissionReadMessageHistory, "Read Message History", "it cannot read a thread, or catch up after downtime"},
	{discordgo.PermissionAttachFiles, "Attach Files", "it cannot send files or long answers"},
	{discordgo.PermissionManageWebhooks, "Manage Webhooks", "agents cannot post under their own names"},
}

// messageContentFlags are an application's flags for the intent, reviewed or not.
const messageContentFlags = 1<<18 | 1<<19

// InviteURL returns the link that adds the bot to a server, with just the
// permissions that it needs.
func InviteURL(applicationID string) string {
	var bits int64
	for _, p := range permissions {
		bits |= p.bit
	}
	return fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d",
		url.QueryEscape(applicationID), bits)
}

// Invite returns the InviteURL of the application to which the token belongs.
func (c *Chat) Invite(ctx context.Context) (string, error) {
	defer c.api.transport.CloseIdleConnections()
	if err := c.Verify(ctx); err != nil {
		return "", err
	}
	return InviteURL(c.known.identity().application), nil
}

// Check examines the token, the application's settings and each channel.
func (c *Chat) Check(ctx context.Context, channels []core.ChannelID) []core.Finding {
	defer c.api.transport.CloseIdleConnections()
	a := c.api.patiently()
	token := core.Finding{Subject: "Discord token"}
	var application struct {
		Flags    int    `json:"flags"`
		Endpoint string `json:"interactions_endpoint_url"`
	}
	err := c.Verify(ctx)
	if err == nil {
		err = a.get(ctx, "/applications/@me", &application)
	}
	if errors.Is(err, errToken) {
		return []core.Finding{{Subject: token.Subject, Problem: tokenProblem, Cure: tokenCure}}
	} else if err != nil {
		return []core.Finding{unchecked(token.Subject, err)}
	}

	intent := core.Finding{Subject: "Discord Message Content intent"}
	if application.Flags&messageContentFlags == 0 {
		intent.Problem, intent.Cure = intentProblem, intentCure
	}
	commands := core.Finding{Subject: "Discord commands and buttons"}
	if application.Endpoint != "" {
		commands.Problem = "Discord sends them to the application's Interactions Endpoint URL, not to baton"
		commands.Cure = "clear that URL on the application's General Information page"
	}
	findings := []core.Finding{token, intent, commands}
	for _, id := range channels {
		findings = append(findings, c.checkChannel(ctx, a, string(id))...)
	}
	return findings
}

func unchecked(subject string, err error) core.Finding {
	return core.Finding{Subject: subject, Problem: err.Error(), Cure: "check the network and discord.api_url, then try again"}
}

func (c *Chat) checkChannel(ctx context.Context, a api, id string) []core.Finding {
	subject, self := "Discord channel "+id, c.known.identity()
	problem := func(problem, cure string) []core.Finding {
		return []core.Finding{{Subject: subject, Problem: problem, Cure: cure}}
	}
	ch, err := c.fetchChannel(ctx, a, id)
	switch {
	case hasCode(err, codeNoAccess):
		return problem("the bot is not in that server, or may not view the channel",
			"invite it with "+InviteURL(self.application)+" and allow its role View Channel there")
	case outcomeOf(err) == core.Refused:
		return problem("Discord has no channel with this id", "right-click the channel, choose Copy Channel ID, and put that in channels")
	case err != nil:
		return []core.Finding{unchecked(subject, err)}
	case ch.isThread():
		return problem("this is a thread", "put its channel, "+ch.ParentID+", in channels")
	case ch.isDirect():
		return problem("", "")
	case !ch.isForum() && ch.Type != discordgo.ChannelTypeGuildText && ch.Type != discordgo.ChannelTypeGuildNews:
		return problem("this kind of channel has no threads", "use a text, announcement or forum channel")
	}

	granted, err := c.permissionsIn(ctx, a, self, id)
	if err != nil {
		return []core.Finding{unchecked(subject, err)}
	}
	if ch.isForum() {
		granted |= discordgo.PermissionCreatePublicThreads // Send Messages makes a forum's posts
	}
	var findings []core.Finding
	for _, p := range permissions {
		if granted&p.bit == 0 {
			findings = append(findings, problem("the bot lacks "+p.name+", so "+p.without,
				"allow "+p.name+" for the bot's role in the settings of #"+ch.Name)...)
		}
	}
	if findings == nil {
		return problem("", "")
	}
	return findings
}

// permissionsIn works out what the bot may do in a channel, as it is set now.
func (c *Chat) permissionsIn(ctx context.Context, a api, self identity, channelID string) (int64, error) {
	var ch discordgo.Channel
	if err := a.get(ctx, pathf("/channels/%s", channelID), &ch); err != nil {
		return 0, err
	}
	var bot discordgo.Member
	if err := a.get(ctx, pathf("/guilds/%s/members/%s", ch.GuildID, self.bot), &bot); err != nil {
		return 0, err
	}
	bot.User = &discordgo.User{ID: self.bot}
	guild := discordgo.Guild{ID: ch.GuildID, Channels: []*discordgo.Channel{&ch}, Members: []*discordgo.Member{&bot}}
	if err := a.get(ctx, pathf("/guilds/%s/roles", ch.GuildID), &guild.Roles); err != nil {
		return 0, err
	}
	state := discordgo.NewState()
	if err := state.GuildAdd(&guild); err != nil {
		return 0, err
	}
	granted, err := state.UserChannelPermissions(self.bot, channelID)
	if granted&discordgo.PermissionAdministrator != 0 {
		granted = -1 // the library's idea of "all" lacks the permissions for threads
	}
	return granted, err
}
