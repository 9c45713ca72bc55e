package discord

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/core"
)

func TestHistory(t *testing.T) {
	w := newWorld(t)
	history := func(in core.Thread) []string { return bodies(check(w.chat.History(t.Context(), in))(t)) }
	for _, channel := range []core.ChannelID{w.dev, w.NewForum()} {
		in := w.Say(w.ines, channel, "opening").Thread
		w.equal(history(in), []string{"opening"})
		w.post(newPost(in, "QA", "baton's own"))
		w.restart()
		want := []string{"opening"}
		for i := range 1000 {
			w.Reply(w.ines, in, fmt.Sprint(i))
			if want = append(want, fmt.Sprint(i)); i == 1 || i == 549 {
				w.FailRequests("/messages", fakechat.NoFault, fakechat.RateLimited)
				w.equal(history(in), want)
			}
		}
		got := history(in)
		w.equal([]any{got[:50], got[len(got)-500:]}, []any{want[:50], want[501:]})
	}
}

func TestMissed(t *testing.T) {
	w := newWorld(t)
	team, gone := w.NewGroup("team", w.ines), w.NewPerson("gone")
	forum, hidden, blind := w.NewForum(), w.NewChannel(), w.NewChannel()
	w.Backdate(7 * 24 * time.Hour)
	old, direct := w.Reply(w.ines, w.newThread(), "last week").Thread, w.SayDirect(w.ines, "last week").Thread
	w.Backdate(0)

	want := map[core.Thread][]string{}
	said := func(sent fakechat.Sent, text string) core.Thread {
		want[sent.Thread] = append(want[sent.Thread], text)
		return sent.Thread
	}
	for i := range 120 { // over a page of messages, and of archived threads
		in := said(w.Say(w.ines, w.dev, "call"), "call")
		said(w.Reply(w.ines, in, "reply"), "reply")
		w.Archive(in)
		said(w.Reply(w.ines, old, fmt.Sprint(i)), fmt.Sprint(i))
	}
	w.Archive(said(w.Reply(w.ines, w.NewPrivateThread(w.dev), "private"), "private"))
	said(w.Say(w.ines, forum, "post"), "post")
	said(w.SayDirect(w.ines, "psst"), "psst")
	said(w.SayWith(w.ines, w.dev, "@new", object{"components": []object{{"type": 10}}}), "@new")
	said(w.Say(w.ines, w.dev, "@team"), "@team")
	said(w.Say(gone, w.dev, "bye"), "bye")
	w.Leave(gone)
	w.post(newPost(old, "QA", "baton's own"))
	w.Say(w.ines, blind, "unreadable")
	w.Deny(hidden, fakediscord.ViewChannel)
	w.Deny(blind, fakediscord.ReadHistory)

	w.restart()
	w.FailRequests("/messages", fakechat.NoFault, fakechat.RateLimited, fakechat.RateLimited)
	got := map[core.Thread][]string{}
	for _, m := range w.missed(core.Gap{
		Since: time.Now().Add(-time.Hour), Channels: []core.ChannelID{"404", hidden, blind, w.dev, forum}, Threads: []core.Thread{old, direct},
	}) {
		got[m.Thread] = append(got[m.Thread], m.Text.Body)
		if member := m.Author.ID == w.ines && !m.Thread.Direct; m.Author.Member != member || slices.Contains(m.Author.Groups, team) != member {
			t.Errorf("the author of %q is %+v", m.Text.Body, m.Author)
		}
	}
	w.equal(got, want)
	if log := strings.Join(w.log.All(), ""); !strings.Contains(log, "Read Message History") || !strings.Contains(log, string(hidden)) {
		t.Errorf("the log does not tell of the closed channels: %s", log)
	}
}

// lasting is a failure that outlasts a read's repeats.
var lasting = slices.Repeat([]fakechat.Fault{fakechat.ServerError}, 4)

func TestMissedFailsRatherThanSkips(t *testing.T) {
	w := newWorld(t)
	w.NewGroup("team")
	w.Say(w.ines, w.dev, "@team")
	gap := core.Gap{Channels: []core.ChannelID{w.dev}}
	for _, part := range []string{"/members/", "/roles", "/messages", "/threads/active", "/archived/public", "/archived/private"} {
		w.restart()
		w.FailRequests(part, lasting...)
		w.fails(w.chat.Missed(t.Context(), gap, func(core.Message) error { return nil }), core.Unknown, "502")
	}
	w.FailRequests("/messages", lasting[1:]...)
	w.equal(w.chat.Missed(t.Context(), gap, func(core.Message) error { return nil }), error(nil))

	full := errors.New("disk full")
	w.equal(w.chat.Missed(t.Context(), gap, func(core.Message) error { return full }), full)
}

func TestMissedReadsOnPastAChannelThatFails(t *testing.T) {
	w := newWorld(t)
	broken := w.NewChannel()
	w.Say(w.ines, w.dev, "call")
	w.FailRequests(string(broken), lasting...)
	var heard []string
	err := w.chat.Missed(t.Context(), core.Gap{Channels: []core.ChannelID{broken, w.dev}}, func(m core.Message) error {
		heard = append(heard, m.Text.Body)
		return nil
	})
	w.fails(err, core.Unknown, "502")
	w.equal(heard, []string{"call"})
}
