package discord

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"baton/core"
)

// pasteName is the file into which the client puts a text that is too long.
const pasteName = "message.txt"

// decoder turns Discord's messages into baton's. It fails rather than guess:
// a message without its author's roles would be refused, and then be gone.
// It remembers members, so it serves one event or one reading of history.
type decoder struct {
	chat    *Chat
	api     api
	self    identity
	members map[[2]string]*member // by guild and user; nil for one who has left
}

func (c *Chat) newDecoder(ctx context.Context, a api) (*decoder, error) {
	self, err := c.identify(ctx, a)
	return &decoder{chat: c, api: a, self: self, members: map[[2]string]*member{}}, err
}

// each hands over those of a channel's messages that are input for baton.
func (d *decoder) each(ctx context.Context, ch channel, messages []message, receive func(core.Message) error) error {
	for _, m := range messages {
		if !m.spoken() || d.chat.own(d.self, m) {
			continue
		}
		decoded, err := d.decode(ctx, ch, m)
		if err != nil {
			return err
		}
		if err := receive(decoded); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decode(ctx context.Context, ch channel, m message) (core.Message, error) {
	out := core.Message{
		Thread:   core.Thread{Channel: ch.home(), ID: core.ThreadID(ch.ID), Direct: ch.isDirect()},
		ID:       core.MessageID(m.ID),
		Opens:    !ch.isThread() || m.ID == ch.ID, // a forum post shares its first message's id
		SentAt:   timeOf(m.ID),
		EditedAt: m.EditedAt,
	}
	atChannelLevel := !ch.isThread() && !ch.isDirect()
	if atChannelLevel {
		out.Thread.ID = core.ThreadID(m.ID)
	}

	membership, err := d.member(ctx, ch, m)
	if err != nil {
		return out, err
	}
	out.Author = author(m.Author, membership)
	out.Author.Bot = out.Author.Bot || m.WebhookID != ""

	b, err := d.newText(ctx, ch, m.Mentions, strings.Contains(m.Content, "<@&"))
	if err != nil {
		return out, err
	}
	b.say(m.Content)
	for _, file := range m.Attachments {
		paste, err := d.paste(ctx, ch, m, file, core.MaxMessageBytes-b.body.Len())
		if err != nil {
			return out, err
		}
		if b.paragraph(paste, ""); paste == "" {
			out.Files = append(out.Files, file.of(ch, m))
		}
	}
	b.quote(m.extras()...)
	for _, forward := range m.Forwards {
		b.users = append(b.users, forward.Message.Mentions...)
		b.quote(append([]string{forward.Message.Content}, forward.Message.extras()...)...)
		for _, file := range forward.Message.Attachments {
			out.Files = append(out.Files, file.of(ch, m))
		}
	}
	// The thread will start here, so its history will not hold the message replied to.
	if to := m.RepliesTo; to != nil && atChannelLevel {
		b.users = append(b.users, to.Mentions...)
		b.quote(append([]string{"In reply to " + to.Author.name(nil) + ":", unmarked(to.Content)}, to.extras()...)...)
	}
	out.Text = b.text()
	return out, nil
}

// home is the channel by which baton's config knows ch.
func (ch channel) home() core.Channel {
	id := ch.ID
	if ch.isThread() {
		id = ch.ParentID
	}
	return core.Channel{Platform: core.Discord, ID: core.ChannelID(id)}
}

func author(u user, m *member) core.Author {
	a := core.Author{ID: core.UserID(u.ID), Name: u.name(m), Bot: u.Bot, Member: m != nil}
	if m != nil {
		for _, id := range m.Roles {
			a.Groups = append(a.Groups, core.UserID(id))
		}
	}
	return a
}

func (d *decoder) member(ctx context.Context, ch channel, m message) (*member, error) {
	if m.Member != nil || m.WebhookID != "" || ch.isDirect() {
		return m.Member, nil
	}
	key := [2]string{ch.GuildID, m.Author.ID}
	found, ok := d.members[key]
	if !ok {
		err := d.api.get(ctx, pathf("/guilds/%s/members/%s", ch.GuildID, m.Author.ID), &found)
		if err != nil && !hasCode(err, codeUnknownMember, codeUnknownUser) {
			return nil, err
		}
		d.members[key] = found
	}
	return found, nil
}

func (d *decoder) newText(ctx context.Context, ch channel, users []user, needsRoles bool) (*textBuilder, error) {
	b := &textBuilder{bot: d.self.bot, users: users, roles: d.chat.known.rolesOf(ch.GuildID), known: &d.chat.known}
	var err error
	if needsRoles && !ch.isDirect() {
		b.roles, err = d.chat.lookUpRoles(ctx, d.api, ch.GuildID)
	}
	return b, err
}

// paste returns the text of a long paste, or "" if the file is to stay a file.
func (d *decoder) paste(ctx context.Context, ch channel, m message, file attachment, room int) (string, error) {
	if m.Content != "" {
		room -= len("\n\n")
	}
	if file.Filename != pasteName || file.Size > int64(room) {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var text bytes.Buffer
	err := d.chat.download(ctx, file.of(ch, m), &text, int64(room)+1)
	switch {
	case err != nil && outcomeOf(err) != core.Refused:
		return "", err
	case err != nil || text.Len() > room || !utf8.Valid(text.Bytes()):
		return "", nil
	}
	return text.String(), nil
}

func (a attachment) of(ch channel, m message) core.Attachment {
	return core.Attachment{
		Name: cmp.Or(a.Filename, a.ID),
		Size: a.Size,
		Ref:  strings.Join([]string{ch.ID, m.ID, a.ID, a.URL}, " "),
	}
}
