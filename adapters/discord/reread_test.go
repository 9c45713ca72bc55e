package discord

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/core"
)

func TestReread(t *testing.T) {
	w := newWorld(t)
	for name, opening := range map[string]fakechat.Sent{
		"thread": w.Say(w.ines, w.dev, "opening"),
		"forum":  w.Say(w.ines, w.NewForum(), "opening"),
		"direct": w.SayDirect(w.ines, "opening"),
	} {
		sent, reads := []fakechat.Sent{opening}, 0
		for n := range 250 {
			sent = append(sent, w.Reply(w.ines, opening.Thread, fmt.Sprint(n)))
		}
		r := core.Rereading{Thread: opening.Thread, Stored: map[core.MessageID]core.Stored{}, Pace: func() error { reads++; return nil }}
		for _, m := range sent {
			r.IDs, r.Stored[m.ID] = append(r.IDs, m.ID), core.Stored{}
		}
		found := check(w.chat.Reread(t.Context(), r))(t)
		pages := map[string]int{"thread": 4, "forum": 3, "direct": 3}[name]
		w.equal([]any{name, len(found.Present), found.Edited, found.Deleted, reads}, []any{name, 251, "[]", "[]", pages})

		w.Edit(sent[120], "seen")
		r.Stored[sent[120].ID] = core.Stored{EditedAt: time.Now().Truncate(time.Millisecond)}
		w.Edit(sent[3], "mended")
		w.Delete(sent[0])
		found = check(w.chat.Reread(t.Context(), r))(t)
		w.equal([]any{name, bodies(found.Edited), found.Deleted}, []any{name, []string{"mended"}, r.IDs[:1]})
		w.equal(found.Edited[0].Thread, opening.Thread)
	}
}

func TestEachDirectConversationIsLookedForOnce(t *testing.T) {
	w := newWorld(t)
	w.Backdate(90 * 24 * time.Hour)
	known := w.SayDirect(w.ines, "long ago").Thread.Channel.ID
	w.Backdate(0)
	tomas := w.NewPerson("tomas")
	w.SayDirect(w.ines, "again")
	w.SayDirect(tomas, "first")
	w.SayDirect(w.NewPerson("sam"), "not listed")
	gap := core.Gap{Since: time.Now().Add(-time.Hour), Users: map[core.UserID]core.ChannelID{
		w.ines: known, tomas: "", w.NewGroup("team"): "", w.NewBot("alerts"): "", "U0SLACK": "", core.Everyone: "",
	}}

	w.FailRequests("/users/@me/channels", fakediscord.OpeningTooFast)
	w.equal(bodies(w.missed(gap)), []string{"again"})
	if log := strings.Join(w.log.All(), ""); !strings.Contains(log, string(tomas)) {
		t.Errorf("the log does not say whose messages may be missed: %s", log)
	}
	w.equal(bodies(w.missed(gap)), []string{"again", "first"})
	before := w.Requests()
	w.equal([]any{bodies(w.missed(gap)), w.Requests() - before}, []any{[]string{"again", "first"}, 2})
}
