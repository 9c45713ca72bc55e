package discord

import (
	"net/url"
	"strconv"
	"strings"
	"testing"

	"baton/bot/bottest/fakediscord"
	"baton/core"
)

func TestInviteAsksForExactlyWhatIsUsed(t *testing.T) {
	w := newWorld(t)
	query := check(url.Parse(check(w.chat.Invite(t.Context()))(t)))(t).Query()
	w.equal([]string{query.Get("client_id"), query.Get("scope")}, []string{fakediscord.ApplicationID, "bot applications.commands"})
	invited := fakediscord.Permission(check(strconv.ParseInt(query.Get("permissions"), 10, 64))(t))
	w.Grant(invited)

	for _, place := range places {
		for _, sender := range []string{"QA", ""} {
			p := newPost(place(w), sender, "hello")
			p.File = &core.File{Name: "a.txt"}
			r := w.post(p)
			_, found, err := w.chat.Find(t.Context(), p)
			w.equal([]any{found, err}, []any{true, nil})
			if p.Thread.ID = r.Thread; sender == "" {
				w.equal(w.chat.Edit(t.Context(), r.Message, p), nil)
			}
			check(w.chat.History(t.Context(), p.Thread))(t)
			w.missed(core.Gap{Channels: []core.ChannelID{p.Thread.Channel.ID}})
		}
	}
	w.equal(w.Used(), invited)
}

func TestCheck(t *testing.T) {
	w := newWorld(t)
	problems := func(id core.ChannelID, want ...string) {
		t.Helper()
		var got []string
		for _, f := range w.chat.Check(t.Context(), []core.ChannelID{id}) {
			if f.Problem != "" && f.Cure != "" {
				got = append(got, f.Problem+": "+f.Cure)
			}
		}
		if len(got) != len(want) || len(want) > 0 && !strings.Contains(got[0], want[0]) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	problems(w.dev)
	problems(w.NewForum())
	problems("404", "Copy Channel ID")
	problems(core.ChannelID(w.NewPrivateThread(w.dev).ID), string(w.dev))
	for _, p := range permissions {
		w.Deny(w.dev, fakediscord.Permission(p.bit))
		problems(w.dev, p.name)
	}
	const administrator = 1 << 3
	w.Deny(w.dev, 0)
	w.Grant(fakediscord.ViewChannel | administrator)
	problems(w.dev)

	w.SetMessageContent(false)
	problems(w.dev, "Message Content Intent")
	w.RevokeToken()
	problems(w.dev, "DISCORD_BOT_TOKEN")
	w.SetDown(true)
	problems(w.dev, "api_url")
}
