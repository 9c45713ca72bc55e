package slack

import (
	"strings"
	"testing"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

func (w *world) command(in core.ChannelID, line string) fakechat.Answer {
	w.Helper()
	answer, err := w.Command(w.ines, in, line)
	w.ok(err)
	return answer
}

func TestCommand(t *testing.T) {
	w := newWorld(t)
	buttons := []core.Button{{Label: "Next", Action: "page:2"}}
	w.reply = func(line string) core.Reply {
		return core.Reply{Text: line, Public: strings.HasPrefix(line, "schedule"), Rows: [][]core.Button{buttons}}
	}
	w.connect()
	const line = "schedule add “daily 9:00” @QA a < b, tell @ines and @here at ops@qa.example"
	w.equal(w.command(w.dev.Channel.ID, line), fakechat.Answer{Text: line, Public: true, Buttons: buttons})
	w.equal(w.Pings(), []string{})

	direct := w.SayDirect(w.ines, "hello").Thread.Channel.ID
	w.equal(w.command(direct, "help"), fakechat.Answer{Text: "help", Buttons: buttons})
	w.SetJoined(direct, false) // as between two people
	w.configure(func(*Options) {})
	origin, err := (&session{Chat: w.chat}).origin(w.Context(), &interaction{user: string(w.ines), channel: string(direct)})
	w.ok(err)
	origins := w.origins.All()
	w.equal([]any{origins[0].Direct, origins[1].Direct, origin.Direct, origins[0].Author.Member}, []any{false, true, false, true})
}

func TestCommandDoesNotComeBackAsACall(t *testing.T) {
	w := newWorld(t)
	w.reply = func(string) core.Reply { return core.Reply{Text: "Scheduled.", Public: true} }
	w.connect()
	w.equal(w.command(w.dev.Channel.ID, "schedule add daily 9:00 @QA go"), fakechat.Answer{Text: "Scheduled.", Public: true})
	w.equal(w.settled(), []string{})
}

func TestLongReplies(t *testing.T) {
	w := newWorld(t)
	replies := map[string]string{
		"over an acknowledgement": strings.Repeat("한", 10_000),
		"over a response_url":     strings.Repeat("x", 80_000),
		"over fifty blocks":       strings.Repeat(headings, 20),
		"over fifty, but short":   headings,
	}
	w.reply = func(line string) core.Reply { return core.Reply{Text: replies[line]} }
	w.connect()
	for line, want := range replies {
		got := w.command(w.dev.Channel.ID, line).Text
		w.equal([]any{line, len(strings.Join(strings.Fields(got), ""))}, []any{line, len(strings.Join(strings.Fields(want), ""))})
	}
}

func TestSlowCommandIsAcknowledgedInTime(t *testing.T) {
	w := newWorld(t)
	w.reply = func(string) core.Reply { return core.Reply{Text: "at last"} }
	w.connect()
	w.FailCalls("users.info", fakechat.RateLimited, fakechat.RateLimited, fakechat.RateLimited) // three seconds
	w.equal(w.command(w.dev.Channel.ID, "help").Text, "at last")
}

func TestPress(t *testing.T) {
	w := newWorld(t)
	w.reply = func(action string) core.Reply {
		return core.Reply{Text: strings.TrimPrefix(action, "say:"), Replace: true}
	}
	w.connect()
	p := newPost(w.say("@QA go").Thread, "", "working")
	p.Buttons = []core.Button{{Label: "Stop", Action: "say:Not for you."}, {Label: "Allow", Action: "say:"}}
	w.post(p)
	before, olga := w.Posts(p.Thread), w.NewOutsider("olga")
	for i, want := range []string{"Not for you.", ""} {
		answer, err := w.Press(olga, p.Thread, p.Buttons[i])
		w.ok(err)
		w.equal(answer, fakechat.Answer{Text: want})
	}
	w.equal(w.origins.All()[0], core.Origin{Channel: w.dev.Channel, Author: core.Author{ID: olga, Name: "olga"}})
	w.equal(w.Posts(p.Thread), before) // a private reply never replaces what all can see
}
