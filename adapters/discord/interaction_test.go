package discord

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/core"
)

func TestCommandInAThread(t *testing.T) {
	w := newWorld(t)
	team := w.NewGroup("QA", w.ines)
	w.inbox.reply = func(string) core.Reply { return core.Reply{Text: "added", Public: true} }
	w.connect()
	thread := w.Reply(w.ines, w.newThread(), "more").Thread
	options := []core.Option{{Name: "agent", Value: "@QA"}, {Name: "prompt", Value: "tell @ines"}}
	w.FailRequests("/callback", fakechat.ServerError, fakechat.LandedLost)
	w.equal(check(w.Command(w.ines, core.ChannelID(thread.ID), "schedule add", options...))(t), fakechat.Answer{Text: "added", Public: true})
	w.equal(w.inbox.commands.All(), []core.Command{{
		Origin: core.Origin{Channel: thread.Channel, Author: core.Author{ID: w.ines, Name: "ines", Member: true, Groups: []core.UserID{team}}},
		Name:   "schedule add", Options: options,
	}})

	direct := w.SayDirect(w.ines, "hello").Thread
	check(w.Press(w.ines, direct, core.Button{Action: "stop"}))(t)
	w.equal(w.inbox.presses.All(), []core.Press{{
		Origin: core.Origin{Channel: direct.Channel, Direct: true, Author: core.Author{ID: w.ines, Name: "ines"}}, Action: "stop",
	}})
}

func TestReplies(t *testing.T) {
	t.Parallel()
	next := core.Button{Label: "Next", Action: "next"}
	rows, long := [][]core.Button{{next}}, strings.TrimSpace(strings.Repeat("a line of the list\n", 400))
	replies := map[string]core.Reply{
		"none":    {},
		"private": {Text: long, Rows: rows},
		"public":  {Text: long, Public: true, Rows: [][]core.Button{{{Label: "Undo", Action: "undo"}}}},
		"replace": {Text: long, Replace: true, Rows: rows},
	}
	for _, slow := range []bool{false, true} {
		t.Run(fmt.Sprint("slow=", slow), func(t *testing.T) {
			var all sync.WaitGroup // these mostly wait, so they do not queue for a processor
			defer all.Wait()
			t.Parallel()
			for name, reply := range replies {
				for _, by := range []string{"command", "private button", "public button"} {
					if slow && name == "none" && by != "command" {
						continue // nothing follows the acknowledgement, slow or not
					}
					all.Go(func() { t.Run(name+" to "+by, func(t *testing.T) { testReply(t, by, reply, slow) }) })
				}
			}
		})
	}
}

func testReply(t *testing.T, by string, reply core.Reply, slow bool) {
	w := newSerialWorld(t)
	w.inbox.reply = func(name string) core.Reply {
		if name == "help" {
			return core.Reply{Text: "a list", Rows: [][]core.Button{{{Label: "Next", Action: "private button"}}}}
		}
		if requests := w.Requests(); slow {
			w.until("it is deferred", func() bool { return w.Requests() > requests })
		}
		return reply
	}
	w.connect()
	check(w.Command(w.ines, w.dev, "help"))(t)

	var got fakechat.Answer
	if by == "command" {
		got = check(w.Command(w.ines, w.dev, "schedule list"))(t)
	} else {
		got = check(w.Press(w.ines, w.newThread(), core.Button{Action: by}))(t)
	}
	want := fakechat.Answer{Text: reply.Text, Public: reply.Public}
	for _, row := range reply.Rows {
		want.Buttons = append(want.Buttons, row...)
	}
	w.equal(got, want)
}

func TestGlobalLimitHoldsUpNoReply(t *testing.T) {
	w := newWorld(t)
	long := strings.TrimSpace(strings.Repeat("a line of the list\n", 100))
	w.inbox.reply = func(string) core.Reply { return core.Reply{Text: long} }
	w.connect()
	check(w.Command(w.ines, w.dev, "help"))(t) // so it is registered
	w.FailPosts(fakediscord.GlobalLimit)
	_, err := w.chat.Post(t.Context(), newPost(top(w.dev), "", "hello"))
	w.fails(err, core.NotSent, "rate limit")
	w.equal(len(check(w.Command(w.ines, w.dev, "help"))(t).Text), len(long))
}

func TestComplete(t *testing.T) {
	w := newWorld(t)
	var suggestions fakechat.Record[core.Suggestion]
	w.inbox.suggest = func(option string) []core.Suggestion {
		w.equal(option, "agent")
		return suggestions.All()
	}
	w.connect()
	complete := func() []core.Suggestion {
		return check(w.Complete(w.ines, w.dev, "schedule add", core.Option{Name: "agent"}))(t)
	}
	w.equal(len(complete()), 0)
	for i := range 30 {
		suggestions.Add(core.Suggestion{Label: strings.Repeat("🙂", 200), Value: fmt.Sprint(i)})
	}
	w.equal(len(complete()), 25)
}
