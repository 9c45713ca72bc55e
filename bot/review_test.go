package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/bot/bottest/fakeslack"
	"baton/core"
	"baton/store"
)

func storedAs(h *bottest.Harness, m fakechat.Sent) *store.Comment {
	h.T.Helper()
	c, err := h.DB().CommentFrom(store.Source{Platform: h.Chat.Platform(), Channel: m.Thread.Channel.ID, Message: m.ID})
	h.Must(err)
	return c
}

func awaitErased(h *bottest.Harness, messages ...fakechat.Sent) {
	h.T.Helper()
	for n, m := range messages {
		bottest.Await(h.T, fmt.Sprintf("message %d to be erased", n), func() bool { c := storedAs(h, m); return c.Deleted && c.Body == "" })
	}
}

// longAgo has people write at that age, which puts it before any gap.
func longAgo(h *bottest.Harness, age time.Duration, write func()) {
	h.Chat.Backdate(age)
	write()
	h.Chat.Backdate(0)
	h.Settle()
}

// whileDown restarts baton, which gets no event of what people do meanwhile.
func whileDown(h *bottest.Harness, do func()) {
	h.Stop()
	bottest.Await(h.T, "the socket to close", func() bool { return h.Chat.Connections() == 0 })
	do()
	restart := time.Now()
	h.Start()
	h.CaughtUp(restart)
}

func TestEditsAndDeletionsWhileDown(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.LastRan(time.Now().Add(-time.Minute))
		whileDown(h, func() {})
		var th, talk *bottest.Thread
		var password, typo, idle fakechat.Sent
		longAgo(h, time.Hour, func() {
			talk, th = h.Say("the cart is slow"), h.Say("@Backend use the key hunter1")
			password, typo, idle = th.Say("the password is hunter2"), th.Say("it is on port 80"), th.Say("somebody test it")
		})
		whileDown(h, func() {
			h.Chat.Delete(th.Sent)
			h.Chat.Delete(password)
			h.Chat.Edit(typo, "it is on port 8443")
			h.Chat.Edit(idle, "@QA test it")
			h.Chat.Edit(talk.Sent, "@Writer the cart is slow")
		})
		prompt := h.Agent("QA").Next().Prompt
		holds(t, prompt, "port 8443", "test it")
		lacks(t, prompt, "hunter")
		awaitErased(h, th.Sent, password)
		lacks(t, th.Issue().Title, "hunter")
		h.Agent("Writer").Next()
		h.Settle()

		whileDown(h, func() { h.Chat.Delete(typo) })
		awaitErased(h, typo)
		if h.Settle(); len(h.Turns()) != 3 {
			t.Errorf("an edit that was seen ran again: %d runs, want 3", len(h.Turns()))
		}
	})
}

func TestDeletionInADirectConversationWhileDown(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		var first, password fakechat.Sent
		longAgo(h, time.Hour, func() {
			first = h.Chat.SayDirect(h.Ines, "@Backend hello")
			password = h.Chat.Reply(h.Ines, first.Thread, "the password is hunter2")
		})
		whileDown(h, func() { h.Chat.Delete(password) })
		if awaitErased(h, password); storedAs(h, first).Deleted {
			t.Error("the message that is still there was erased")
		}
	})
}

func TestRereadingStartsNothingFromBeforeTheFirstStart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Chat.Backdate(time.Hour)
		th := h.Say("@Writer an old call")
		h.Chat.Edit(th.Say("a remark"), "@QA an old edit")
		last := th.Say("scratch that")
		h.Chat.Backdate(0)
		whileDown(h, func() {})
		th.Say("@Backend go")
		h.Settle()
		whileDown(h, func() { h.Chat.Delete(last) })
		awaitErased(h, last)
		h.ExpectRuns("Backend")
	})
}

func TestWhatIsOnlyOutOfSightIsNotErased(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	slack := func(h *bottest.Harness) *fakeslack.Server { return h.Chat.(*fakeslack.Server) }
	discord := func(h *bottest.Harness) *fakediscord.Server { return h.Chat.(*fakediscord.Server) }
	for name, hide := range map[string]func(*bottest.Harness, *bottest.Thread){
		"slack, removed":      func(h *bottest.Harness, _ *bottest.Thread) { slack(h).SetJoined(h.Channel, false) },
		"slack, cut":          func(h *bottest.Harness, _ *bottest.Thread) { slack(h).SetPageSize(1); slack(h).CutPages() },
		"slack, expired":      func(h *bottest.Harness, _ *bottest.Thread) { slack(h).Expire(2 * day) },
		"discord, no history": func(h *bottest.Harness, _ *bottest.Thread) { discord(h).Deny(h.Channel, fakediscord.ReadHistory) },
		"discord, no view":    func(h *bottest.Harness, _ *bottest.Thread) { discord(h).Deny(h.Channel, fakediscord.ViewChannel) },
		"discord, no thread":  func(h *bottest.Harness, th *bottest.Thread) { discord(h).DeleteThread(th.Thread) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			platform, _, _ := strings.Cut(name, ",")
			h := bottest.New(t, core.Platform(platform))
			h.Start()
			// The conversation that was worked on first is reread last, and so marks the end.
			var last fakechat.Sent
			longAgo(h, time.Hour, func() { last = h.Chat.Reply(h.Ines, h.Chat.SayDirect(h.Ines, "@QA go").Thread, "hello") })
			var th *bottest.Thread
			var kept []fakechat.Sent
			longAgo(h, 3*day, func() {
				th = h.Say("the cart is wrong")
				kept = append(kept, th.Sent, th.Say("for gift cards"), th.Say("since Monday"))
			})
			kept = append(kept, th.Say("@Backend go"))
			h.Settle()
			whileDown(h, func() {
				hide(h, th)
				h.Chat.Edit(last, "goodbye")
			})
			bottest.Await(t, "the last thread to be reread", func() bool { return strings.Contains(storedAs(h, last).Body, "goodbye") })
			for n, m := range kept {
				if storedAs(h, m).Deleted {
					t.Errorf("message %d was erased", n)
				}
			}
		})
	}
}

func TestADirectMessageWhileDownIsAnswered(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Users = append(h.Users, h.Chat.NewGroup("team"), h.Chat.NewBot("alerts"))
		h.Start()
		for _, agent := range []string{"Backend", "QA"} { // in a new conversation, then in one that the database knows
			var sent fakechat.Sent
			whileDown(h, func() { sent = h.Chat.SayDirect(h.Tomas, "@"+agent+" are you there?") })
			h.Follow(sent).Expect(agent, "is done")
			h.Settle()
		}
		h.ExpectRuns("Backend", "QA")
	})
}
