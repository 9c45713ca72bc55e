package fakediscord

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

func (s *Server) NewChannel() core.ChannelID { return s.newChannel(textChannel) }

// NewForum makes a channel in which each Say is a post of its own.
func (s *Server) NewForum() core.ChannelID { return s.newChannel(forumChannel) }

func (s *Server) newChannel(kind int) core.ChannelID {
	defer s.change()()
	ch := &channel{id: s.newID(time.Now()), name: "dev", kind: kind}
	s.channels[ch.id] = ch
	s.dispatch("CHANNEL_CREATE", ch.object())
	return core.ChannelID(ch.id)
}

func (s *Server) NewPerson(name string) core.UserID { return s.newUser(name, false) }
func (s *Server) NewBot(name string) core.UserID    { return s.newUser(name, true) }

// NewGuest is NewPerson: whoever can write in a Discord server is a member of it.
func (s *Server) NewGuest(name string) core.UserID { return s.NewPerson(name) }

func (s *Server) newUser(name string, bot bool) core.UserID {
	defer s.change()()
	u := &user{ID: s.newID(time.Now()), Username: name, Bot: bot}
	s.users[u.ID], s.tokens[name] = u, "<@"+u.ID+">"
	return core.UserID(u.ID)
}

func (s *Server) NewGroup(name string, members ...core.UserID) core.UserID {
	defer s.change()()
	r := role{s.newID(time.Now()), name}
	s.roles, s.tokens[name] = append(s.roles, r), "<@&"+r.id+">"
	for _, id := range members {
		u := s.user(id)
		u.roles = append(u.roles, r.id)
	}
	s.dispatch("GUILD_ROLE_CREATE", Object{"guild_id": GuildID, "role": r.object()})
	return core.UserID(r.id)
}

// Leave takes a person out of the server. Their messages stay.
func (s *Server) Leave(id core.UserID) {
	defer s.change()()
	s.user(id).left = true
}

// must panics over a test's own mistake.
func must[T any](found *T, what, id string) *T {
	if found == nil {
		panic("fakediscord: no " + what + " has the id " + id)
	}
	return found
}

func (s *Server) user(id core.UserID) *user { return must(s.users[string(id)], "user", string(id)) }
func (s *Server) channel(id core.ChannelID) *channel {
	return must(s.channels[string(id)], "channel", string(id))
}

func (s *Server) Backdate(age time.Duration) {
	defer s.change()()
	s.backdate = age
}

func (s *Server) Say(by core.UserID, in core.ChannelID, text string, files ...core.File) fakechat.Sent {
	defer s.change()()
	return s.send(s.channel(in), s.typed(by, text, files))
}

func (s *Server) SayRaw(by core.UserID, in core.ChannelID, wire string) fakechat.Sent {
	return s.SayWith(by, in, wire, nil)
}

// SayWith is SayRaw with more fields, or other ones: a type, embeds, a forward.
func (s *Server) SayWith(by core.UserID, in core.ChannelID, wire string, fields Object) fakechat.Sent {
	defer s.change()()
	m := s.typed(by, "", nil)
	m.content, m.extra = wire, fields
	return s.send(s.channel(in), m)
}

func (s *Server) SayDirect(by core.UserID, text string) fakechat.Sent {
	defer s.change()()
	return s.send(s.directWith(s.user(by)), s.typed(by, text, nil))
}

func (s *Server) directWith(u *user) *channel {
	ch := s.directs[u.ID]
	if ch == nil {
		ch = &channel{id: s.newID(time.Now()), kind: directChannel}
		s.directs[u.ID], s.channels[ch.id] = ch, ch
	}
	return ch
}

// Reply makes the thread if nobody has yet.
func (s *Server) Reply(by core.UserID, in core.Thread, text string, files ...core.File) fakechat.Sent {
	defer s.change()()
	return s.send(s.thread(in, s.user(by)), s.typed(by, text, files))
}

// NewPrivateThread makes a thread that has no opening message, with the bot in it.
func (s *Server) NewPrivateThread(in core.ChannelID) core.Thread {
	defer s.change()()
	return threadOf(s.newThread(s.channel(in), s.newID(time.Now()), "private", privateThread), "")
}

func (s *Server) thread(t core.Thread, maker *user) *channel {
	if ch := s.channels[string(t.ID)]; ch != nil {
		return ch
	}
	return s.startThread(must(s.messages[string(t.ID)], "message", string(t.ID)), "thread", maker, time.Now().Add(-s.backdate))
}

// typed does what the client does: names become tokens, and a long text a file.
func (s *Server) typed(by core.UserID, text string, files []core.File) *message {
	if utf8.RuneCountInString(text) > maxContent {
		text, files = "", append([]core.File{{Name: "message.txt", Data: []byte(text)}}, files...)
	}
	return &message{author: s.user(by), content: strings.TrimSpace(s.pick(text)), files: s.attach(files...), sentAt: time.Now().Add(-s.backdate)}
}

func (s *Server) send(ch *channel, m *message) fakechat.Sent {
	if ch.kind == forumChannel {
		s.startPost(ch, "post", m)
	} else {
		m.in = ch
		s.store(m)
	}
	return fakechat.Sent{Thread: threadOf(m.in, m.id), ID: core.MessageID(m.id)}
}

func threadOf(ch *channel, messageID string) core.Thread {
	t := core.Thread{
		Channel: core.Channel{Platform: core.Discord, ID: core.ChannelID(ch.top().id)},
		ID:      core.ThreadID(ch.id),
		Direct:  ch.kind == directChannel,
	}
	if ch.kind == textChannel {
		t.ID = core.ThreadID(messageID)
	}
	return t
}

func (s *Server) message(sent fakechat.Sent) *message {
	return must(s.messages[string(sent.ID)], "message", string(sent.ID))
}

func (s *Server) Edit(sent fakechat.Sent, text string) {
	defer s.change()()
	m := s.message(sent)
	m.content, m.editedAt = strings.TrimSpace(s.pick(text)), time.Now()
	s.announce("MESSAGE_UPDATE", m)
}

// Preview adds a link's preview to a message, as Discord does a moment later.
func (s *Server) Preview(sent fakechat.Sent, title string) {
	defer s.change()()
	m := s.message(sent)
	m.extra = Object{"embeds": []Object{{"type": "link", "title": title}}}
	s.announce("MESSAGE_UPDATE", m)
}

func (s *Server) Delete(sent fakechat.Sent) {
	defer s.change()()
	m := s.message(sent)
	at, _ := m.in.position(m.id)
	m.in.messages = slices.Delete(m.in.messages, at, at+1)
	delete(s.messages, m.id)
	event := Object{"id": m.id, "channel_id": m.in.id}
	if m.in.kind != directChannel {
		event["guild_id"] = GuildID
	}
	s.dispatch("MESSAGE_DELETE", event)
}

func (s *Server) Redeliver(sent fakechat.Sent) {
	defer s.change()()
	s.announce("MESSAGE_CREATE", s.message(sent))
}

// Archive closes a thread until the next post.
func (s *Server) Archive(t core.Thread) { s.archive(t, false) }

// CloseThread locks a thread, or blocks the bot in a direct conversation.
func (s *Server) CloseThread(t core.Thread) { s.archive(t, true) }

func (s *Server) archive(t core.Thread, lock bool) {
	defer s.change()()
	thread := s.thread(t, s.users[BotID])
	if thread.locked = lock; !t.Direct {
		thread.archivedAt = time.Now().Add(-s.backdate)
		s.dispatch("THREAD_UPDATE", thread.object())
	}
}

// DeleteThread removes a thread with all that is in it. Its opening message stays.
func (s *Server) DeleteThread(t core.Thread) {
	defer s.change()()
	thread := s.channel(core.ChannelID(t.ID))
	delete(s.channels, thread.id)
	s.dispatch("THREAD_DELETE", thread.object())
}

// ThreadName is "" for a thread that nobody has made.
func (s *Server) ThreadName(t core.Thread) string {
	return read(s, func() string {
		if ch := s.channels[string(t.ID)]; ch != nil {
			return ch.name
		}
		return ""
	})
}

func (s *Server) Posts(in core.Thread) []fakechat.Posted {
	return read(s, func() (posts []fakechat.Posted) {
		if first := s.messages[string(in.ID)]; first != nil && first.in.kind == textChannel && first.own() {
			posts = append(posts, s.posted(first))
		}
		if thread := s.channels[string(in.ID)]; thread != nil {
			for _, m := range thread.messages {
				if m.own() {
					posts = append(posts, s.posted(m))
				}
			}
		}
		return posts
	})
}

func (s *Server) Opened(in core.ChannelID) []core.Thread {
	return read(s, func() (threads []core.Thread) {
		parent := s.channel(in)
		firsts := parent.messages
		if parent.kind == forumChannel {
			for _, post := range s.threadsOf(parent) {
				firsts = append(firsts, post.messages[:min(1, len(post.messages))]...)
			}
		}
		for _, m := range firsts {
			if m.own() {
				threads = append(threads, threadOf(m.in, m.id))
			}
		}
		return slices.Compact(threads) // a direct conversation is one thread
	})
}

// threadsOf lists them oldest first.
func (s *Server) threadsOf(parent *channel) []*channel {
	var threads []*channel
	for _, ch := range s.channels {
		if ch.parent == parent {
			threads = append(threads, ch)
		}
	}
	slices.SortFunc(threads, func(a, b *channel) int { return compareIDs(a.id, b.id) })
	return threads
}

var (
	namePrefix = regexp.MustCompile(`^\*\*(.+)\*\* ›\n`)
	smallPrint = regexp.MustCompile(`\n-# \w{8}$`)
	escape     = regexp.MustCompile(`\\(.)`)
	invisible  = strings.NewReplacer("\u200b", "", "\u2061", "", "\u2062", "", "\u2063", "", "\u2064", "")
)

func (s *Server) posted(m *message) fakechat.Posted {
	p := fakechat.Posted{ID: core.MessageID(m.id), Sender: m.author.Username, Buttons: buttonsOf(m.rows), Edits: m.edits}
	content := m.content
	if match := namePrefix.FindStringSubmatch(content); match != nil && m.webhook == "" {
		p.Sender, content = escape.ReplaceAllString(match[1], "$1"), content[len(match[0]):]
	}
	p.Text = s.shown(content)
	if len(m.files) > 0 {
		p.File = &m.files[0].File
	}
	return p
}

// shown is a text as people read it, without the code in small print at its end.
func (s *Server) shown(content string) string {
	content = mention.ReplaceAllStringFunc(content, func(token string) string {
		if u := s.users[strings.Trim(token, "<@!>")]; u != nil {
			return "@" + u.Username
		}
		return token
	})
	return strings.TrimSpace(smallPrint.ReplaceAllString(strings.TrimSpace(invisible.Replace(content)), ""))
}
