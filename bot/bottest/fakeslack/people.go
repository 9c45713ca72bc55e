package fakeslack

import (
	"encoding/json"
	"strings"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

func (s *Server) NewChannel() core.ChannelID {
	defer s.change()()
	return s.newChannel("C", public).id
}

// NewPrivateChannel has the bot in it. Its id does not tell that it is private.
func (s *Server) NewPrivateChannel() core.ChannelID {
	defer s.change()()
	return s.newChannel("C", private).id
}

// SetJoined invites the bot to a conversation, or removes it.
func (s *Server) SetJoined(in core.ChannelID, joined bool) {
	defer s.change()()
	s.channel(in).joined = joined
}

func (s *Server) NewPerson(name string) core.UserID {
	return s.newUser(&user{Name: name, Team: TeamID})
}

func (s *Server) NewGuest(name string) core.UserID {
	return s.newUser(&user{Name: name, Team: TeamID, Restricted: true})
}

// NewOutsider is a full member of another team, who shares a channel by Slack Connect.
func (s *Server) NewOutsider(name string) core.UserID {
	return s.newUser(&user{Name: name, Team: "T07OTHER001"})
}

func (s *Server) NewBot(name string) core.UserID {
	return s.newUser(&user{Name: name, Team: TeamID, Bot: true})
}

func (s *Server) newUser(u *user) core.UserID {
	defer s.change()()
	if u.ID = core.UserID(s.newID("U")); u.Bot {
		u.botID = s.newID("B")
	}
	s.users[u.ID], s.handles[u.Name] = u, "<@"+string(u.ID)+">"
	return u.ID
}

// Demote makes a member a guest.
func (s *Server) Demote(id core.UserID) {
	defer s.change()()
	s.user(id).Restricted = true
	s.raise(encode(Object{"type": "user_change", "user": s.user(id)}))
}

func (s *Server) NewGroup(name string, members ...core.UserID) core.UserID {
	defer s.change()()
	g := &group{ID: core.UserID(s.newID("S")), Handle: name, Users: members}
	s.groups, s.handles[name] = append(s.groups, g), "<!subteam^"+string(g.ID)+"|@"+name+">"
	s.raise(encode(Object{"type": "subteam_created", "subteam": g}))
	return g.ID
}

func (s *Server) Say(by core.UserID, in core.ChannelID, text string, files ...core.File) fakechat.Sent {
	return s.Reply(by, core.Thread{Channel: core.Channel{ID: in}}, text, files...)
}

func (s *Server) SayRaw(by core.UserID, in core.ChannelID, wire string) fakechat.Sent {
	return s.SayWith(by, in, Object{"text": wire})
}

// SayWith sends a message that has these fields, such as subtype, blocks or attachments.
func (s *Server) SayWith(by core.UserID, in core.ChannelID, fields Object) fakechat.Sent {
	defer s.change()()
	m := &message{User: by, BotID: s.user(by).botID}
	if err := json.Unmarshal(encode(fields), m); err != nil {
		panic(err)
	}
	s.add(s.channel(in), m)
	return s.channel(in).sent(m)
}

func (s *Server) SayDirect(by core.UserID, text string) fakechat.Sent {
	return s.Say(by, read(s, func() core.ChannelID {
		u := s.user(by)
		if u.direct == nil {
			u.direct = s.newChannel("D", direct)
		}
		return u.direct.id
	}), text)
}

func (s *Server) Reply(by core.UserID, in core.Thread, text string, files ...core.File) fakechat.Sent {
	defer s.change()()
	ch, author := s.channel(in.Channel.ID), s.user(by)
	m := &message{User: by, BotID: author.botID, ThreadTS: string(in.ID), Text: s.typed(text), Blocks: richText(text)}
	for _, f := range files {
		stored := s.newFile(f.Name, len(f.Data))
		stored.data = append([]byte{}, f.Data...)
		shared := *stored
		if author.Team != TeamID {
			shared = file{ID: stored.ID, Stub: "check_file_info"}
		}
		m.Subtype, m.Files = "file_share", append(m.Files, shared)
	}
	s.add(ch, m)
	return ch.sent(m)
}

func richText(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	section := Object{"type": "rich_text_section", "elements": []Object{{"type": "text", "text": text}}}
	return encode([]Object{{"type": "rich_text", "block_id": "r1", "elements": []Object{section}}})
}

func (s *Server) find(sent fakechat.Sent) (*channel, *message) {
	ch := s.channel(sent.Thread.Channel.ID)
	return ch, must(ch.messages[string(sent.ID)], sent.ID)
}

func (s *Server) Edit(sent fakechat.Sent, text string) {
	defer s.change()()
	ch, m := s.find(sent)
	s.rewrite(ch, m, func() {
		m.Text, m.Blocks = s.typed(text), richText(text)
		s.markEdited(m)
	})
}

// Unfurl adds a link's preview to a message.
func (s *Server) Unfurl(sent fakechat.Sent, preview string) {
	defer s.change()()
	ch, m := s.find(sent)
	s.rewrite(ch, m, func() { m.Attachments = encode([]Object{{"text": escape(preview)}}) })
}

func (s *Server) Delete(sent fakechat.Sent) {
	defer s.change()()
	ch, m := s.find(sent)
	for _, f := range m.Files {
		delete(s.files, f.ID)
	}
	if len(m.replies) > 0 {
		s.rewrite(ch, m, func() { *m = *m.tombstone() })
		return
	}
	ch.remove(m)
	s.announce(ch, event{message: message{Type: "message", Subtype: "message_deleted", TS: s.newTS()}, DeletedTS: m.TS, Previous: m})
}

func (s *Server) Backdate(age time.Duration) {
	defer s.change()()
	s.age = age
}

// Redeliver does nothing for a message that is gone. Only a mention of the bot has a twin.
func (s *Server) Redeliver(sent fakechat.Sent) {
	defer s.change()()
	ch := s.channel(sent.Thread.Channel.ID)
	m := ch.messages[string(sent.ID)]
	if m == nil {
		return
	}
	if ch.kind != direct && strings.Contains(m.Text, "<@"+BotUserID+">") {
		twin := m.wire()
		twin.Type, twin.Subtype = "app_mention", ""
		s.announce(ch, event{message: twin})
	}
	s.announce(ch, event{message: m.wire()})
}
