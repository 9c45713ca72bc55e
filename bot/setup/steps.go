package setup

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"baton/adapters/discord"
	"baton/adapters/slack"
	"baton/bot/config"
	"baton/core"
)

const (
	slackBotToken = "SLACK_BOT_TOKEN"
	slackAppToken = "SLACK_APP_TOKEN"
	discordToken  = "DISCORD_BOT_TOKEN"
)

func (p *Plan) wants(platform core.Platform) bool {
	return p.Chat == string(platform) || p.Chat == "both"
}

// Steps tells how to make the apps for the plan's chats.
func (p *Plan) Steps() (steps string) {
	if p.wants(core.Slack) {
		steps += p.slackSteps()
	}
	if p.wants(core.Discord) {
		steps += p.discordSteps() + p.discordInvite()
	}
	return steps
}

func (p *Plan) slackSteps() string {
	return fmt.Sprintf(`
Slack
The app's manifest, for "Create New App > From a manifest" if the link below is no use:

%s

1. Open this link, pick your workspace and press Create:

%s

2. Under Install App, install it. Its Bot User OAuth Token (xoxb-…) is %s.
3. Under Basic Information > App-Level Tokens, make one with the scope connections:write.
   That token (xapp-…) is %s. Both go into %s.
4. In a channel, type: /invite @baton
`, strings.TrimSpace(slack.Manifest()), slack.CreateAppURL(), slackBotToken, slackAppToken, p.dotenv())
}

func (p *Plan) discordSteps() string {
	return fmt.Sprintf(`
Discord
1. Open https://discord.com/developers/applications and press New Application.
2. On its Bot page, switch on Message Content Intent.
3. There too, press Reset Token. The token is %s, and goes into %s.
`, discordToken, p.dotenv())
}

func (p *Plan) discordInvite() string {
	token := p.getenv(discordToken)
	if c, err := config.Load(p.Path, p.Environ); err == nil {
		token = c.Discord.Token
	}
	if id := applicationOf(token); id != "" {
		return "4. Invite the bot to your server:\n\n" + discord.InviteURL(id) + "\n\n" +
			"   If Discord does not know that application, as with a very old one, `baton doctor` prints the link that it does know.\n"
	}
	return "4. Invite the bot to your server. The id is on the General Information page,\n" +
		"   and `baton init --steps` fills it in once the token is set:\n\n" + discord.InviteURL("APPLICATION_ID") + "\n"
}

// applicationOf reads the id that a bot token starts with, which the bot shares with its application unless that is very old.
func applicationOf(token string) string {
	first, _, _ := strings.Cut(token, ".")
	id, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(first, "="))
	if _, notNumber := strconv.ParseUint(string(id), 10, 64); err != nil || notNumber != nil {
		return ""
	}
	return string(id)
}

// Next tells what is left to do once the config is written.
func (p *Plan) Next() string {
	flag := ""
	if p.Path != config.Name {
		flag = " --config '" + strings.ReplaceAll(p.Path, "'", `'\''`) + "'"
	}
	next := fmt.Sprintf("\nThen\n  baton doctor%s    checks everything\n  baton serve%[1]s     starts the bot\n", flag)
	switch {
	case p.Chat == "none":
	case len(p.Channels) == 0 || len(p.Users) == 0:
		next += "Mention the bot in a channel: it answers with the lines to add to " + p.Path + ".\nSave that, and write: @Lead hello\n"
	default:
		next += "In the channel, write: @Lead hello\n"
	}
	return next
}
