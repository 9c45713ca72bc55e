package slack

import (
	"cmp"
	"context"
	"slices"

	"github.com/slack-go/slack"

	"baton/core"
	"baton/core/markdown"
)

const maxNameRunes = 80

// systemUsers send Slack's own notices. users.info may call them people of the team.
var systemUsers = []string{"USLACKBOT", "USLACK"}

// person is what Slack says of a user or a bot. A stranger has no name.
type person struct {
	id     string
	name   string
	bot    bool
	member bool
}

// place is what Slack says of a conversation.
type place struct {
	name   string
	hidden bool // baton cannot see it
}

// author says who is behind a user id, a bot id or both. It fails rather than
// guess: a guess would refuse someone who is allowed as a member or by a group.
func (c *Chat) author(ctx context.Context, userID, botID, shownAs string) (core.Author, error) {
	var who person
	var groups []slack.UserGroup
	err := patiently(ctx, func() (err error) {
		switch {
		case userID != "":
			who, err = c.person(ctx, userID)
		case botID != "":
			who, err = c.bot(ctx, botID)
		}
		if err == nil && botID == "" {
			groups, err = c.userGroups(ctx)
		}
		return err
	})
	if err != nil {
		return core.Author{}, err
	}
	author := core.Author{
		ID:     core.UserID(who.id),
		Name:   markdown.Line(cmp.Or(shownAs, who.name, who.id), maxNameRunes),
		Bot:    who.bot || botID != "" || userID == "",
		Member: who.member && botID == "",
	}
	if botID != "" {
		author.Groups = []core.UserID{core.UserID(botID)} // so that either of its ids admits it
	}
	for _, group := range groups {
		if slices.Contains(group.Users, userID) {
			author.Groups = append(author.Groups, core.UserID(group.ID))
		}
	}
	return author, nil
}

func (c *Chat) person(ctx context.Context, id string) (person, error) {
	return c.people.get(ctx, id, func(ctx context.Context) (person, error) {
		self, err := c.identity(ctx)
		if err != nil {
			return person{}, err
		}
		user, err := c.api.GetUserInfoContext(ctx, id)
		if err == nil && user.ID == "" {
			err = errEmptyAnswer
		}
		if err != nil {
			return person{id: id}, c.unlessLasting("users.info", err)
		}
		bot := user.IsBot || slices.Contains(systemUsers, id)
		ours := user.TeamID == self.TeamID || slices.Contains(user.Enterprise.Teams, self.TeamID)
		guest := user.IsRestricted || user.IsUltraRestricted || user.IsStranger
		return person{
			id:     id,
			name:   cmp.Or(user.Profile.DisplayName, user.Profile.RealName, user.RealName, user.Name),
			bot:    bot,
			member: ours && !guest && !bot && !user.Deleted,
		}, nil
	})
}

// bot prefers the bot's member id, which its profile shows.
func (c *Chat) bot(ctx context.Context, id string) (person, error) {
	return c.bots.get(ctx, id, func(ctx context.Context) (person, error) {
		bot, err := c.api.GetBotInfoContext(ctx, slack.GetBotInfoParameters{Bot: id})
		if err == nil && bot.ID == "" {
			err = errEmptyAnswer
		}
		if err != nil {
			return person{id: id, bot: true}, c.unlessLasting("bots.info", err)
		}
		return person{id: cmp.Or(bot.UserID, id), name: bot.Name, bot: true}, nil
	})
}

func (c *Chat) userGroups(ctx context.Context) ([]slack.UserGroup, error) {
	return c.groups.get(ctx, "", func(ctx context.Context) ([]slack.UserGroup, error) {
		groups, err := c.api.GetUserGroupsContext(ctx, slack.GetUserGroupsOptionIncludeUsers(true))
		if err == nil && groups == nil {
			err = errEmptyAnswer
		}
		return groups, c.unlessLasting("usergroups.list", err)
	})
}

func (c *Chat) place(ctx context.Context, id string) (place, error) {
	return c.places.get(ctx, id, func(ctx context.Context) (place, error) {
		info, err := c.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id})
		if err != nil {
			return place{hidden: codeOf(err) == "channel_not_found"}, c.unlessLasting("conversations.info", err)
		}
		return place{name: info.Name}, nil
	})
}

// unlessLasting takes a lasting refusal as the answer "nothing is known", or
// else a free plan's lack of user groups would hold up every message for ever.
func (c *Chat) unlessLasting(method string, err error) error {
	if err = explain(err); !lasting(err) {
		return err
	}
	if codeOf(err) == "missing_scope" {
		c.log.Error("Slack refuses a lookup", "method", method, "err", err)
	}
	return nil
}
