package slack

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakeslack"
	"baton/core"
	"baton/core/markdown"
)

// headings are more blocks than Slack allows in one message.
var headings = strings.Repeat("# A heading\nwords\n\n", 40)

// answer posts Markdown in a new thread, and returns what people see.
func (w *world) answer(text string) []fakechat.Posted {
	w.Helper()
	thread := w.say("@QA go").Thread
	for _, part := range w.chat.Split(text) {
		w.post(newPost(thread, "QA", part))
	}
	return w.Posts(thread)
}

func (w *world) find(p core.Post) (core.Receipt, bool) {
	w.Helper()
	receipt, found, err := w.chat.Find(w.Context(), p)
	w.ok(err)
	return receipt, found
}

func TestPostAndEdit(t *testing.T) {
	w := newWorld(t)
	p := newPost(w.dev, "", "working")
	p.Buttons, p.Notify = []core.Button{{Label: "Stop", Action: "stop:1"}}, w.ines
	receipt := w.post(p)
	p.Thread.ID = receipt.Thread
	w.equal(w.Opened(w.dev.Channel.ID), []core.Thread{p.Thread})
	w.equal(w.Posts(p.Thread), []fakechat.Posted{{ID: receipt.Message, Sender: "baton", Text: "@ines\nworking", Buttons: p.Buttons}})
	w.equal(w.Pings(), []core.UserID{w.ines})

	p.Text, p.Buttons, p.Notify = "done", nil, ""
	w.ok(w.chat.Edit(w.Context(), receipt.Message, p))
	w.equal(w.Posts(p.Thread), []fakechat.Posted{{ID: receipt.Message, Sender: "baton", Text: "done", Edits: 1}})
	_, found := w.find(p)
	w.equal(found, true)
	w.fails(w.chat.Edit(w.Context(), "1800000001.000100", p), core.Refused, "deleted")
	w.equal(w.chat.Link(p.Thread), fmt.Sprintf("https://shop.slack.example/archives/%s/p%s", w.dev.Channel.ID, strings.Replace(string(receipt.Thread), ".", "", 1)))
}

func TestNothingPings(t *testing.T) {
	w := newWorld(t)
	pings := fmt.Sprintf("@here @channel @everyone <!here> <!channel|all> <!everyone> <!subteam^S0TEAM> <@%s>", w.ines)
	for _, text := range []string{pings, "`" + pings + "`", "```\n" + pings + "\n```", headings + pings} {
		if got := w.answer(text)[0].Text; !strings.Contains(got, pings) {
			t.Errorf("people read %q", got)
		}
		w.post(withFile(newPost(w.dev, "QA", text)))
	}
	w.equal(w.answer(markdown.Escape(pings))[0].Text, pings)
	w.post(withFile(newPost(w.dev, "QA", `\@here <\!here>`)))
	w.equal(w.Pings(), []string{})
}

func TestLongAnswersFit(t *testing.T) {
	w := newWorld(t)
	for _, unit := range []string{"🙂", "&<", "@here."} {
		text, got := strings.Repeat(unit, 13_000), ""
		for _, p := range w.answer(text) {
			got += p.Text
		}
		w.equal(len(got), len(text))
	}
}

func TestRefusedMarkdownIsReshaped(t *testing.T) {
	w := newWorld(t)
	const awkward = "<b> a_b_c &amp; [x](y)"
	posts := w.answer(headings + markdown.Escape(awkward) + "\n\n**bold** [the docs](https://a.example)\n\n~~~~\na \\< b **c**\n~~~~\n" + strings.Repeat("&", 2900))
	w.equal([]any{len(posts), posts[0].File, w.Calls("chat.postMessage")}, []any{1, nil, 2})
	for _, want := range []string{"\n" + awkward + "\n", "\n*bold* ", "https://a.example", "```\na \\< b **c**\n```"} {
		if !strings.Contains(posts[0].Text, want) {
			t.Errorf("%q is missing from %.300q", want, posts[0].Text[len(headings)-10:])
		}
	}
	w.equal(strings.Count(posts[0].Text, "&"), 2901)

	w.RefuseCalls("chat.postMessage", "invalid_blocks", "msg_blocks_too_long")
	w.equal(string(w.answer("@here at last")[0].File.Data), "@here at last")
}

func TestCaptionReadsAsWritten(t *testing.T) {
	w := newWorld(t)
	thread := w.say("@QA go").Thread
	w.post(withFile(newPost(thread, "QA", markdown.Escape("<b> _c_.png"))))
	w.equal(w.Posts(thread)[0].Text, "<b> _c_.png")
}

func TestFind(t *testing.T) {
	w := newWorld(t)
	w.SetPageSize(3)
	thread, gone := w.say("@QA go").Thread, w.say("@QA never mind")
	w.Delete(gone)
	faults := []fakechat.Fault{fakechat.ServerError, fakechat.LandedError, fakechat.LandedLost, fakeslack.LandedInternal, fakeslack.LandedEmpty}
	for _, in := range []core.Thread{thread, w.dev, gone.Thread} {
		for _, fault := range faults {
			for _, p := range []core.Post{newPost(in, "QA", "same words"), withFile(newPost(in, "QA", "same words"))} {
				w.FailPosts(fault)
				_, err := w.chat.Post(w.Context(), p)
				w.fails(err, core.Unknown, "Slack")
				for range 4 {
					w.Reply(w.ines, in, "more talk")
				}
				receipt, found := w.find(p)
				w.equal([]any{fault, found}, []any{fault, fault != fakechat.ServerError})
				if found {
					posts := w.Posts(core.Thread{Channel: in.Channel, ID: receipt.Thread})
					w.equal(receipt.Message, posts[len(posts)-1].ID)
				}
			}
		}
	}
	w.equal(len(w.Posts(thread)), 8) // nothing was sent twice
}

func TestFindTrustsOnlyACompleteReadOfItsOwnPosts(t *testing.T) {
	w := newWorld(t)
	p := newPost(w.dev, "QA", "hello")
	w.SayWith(w.NewBot("other"), w.dev.Channel.ID, object{"metadata": object{"event_type": metadataType, "event_payload": object{"key": p.Key}}})
	_, found := w.find(p)
	w.equal(found, false)

	w.say("on another page")
	w.SetPageSize(1)
	for _, fault := range []fakechat.Fault{fakechat.RateLimited, fakechat.ServerError, fakeslack.LandedEmpty} {
		w.FailCalls("conversations.history", fakechat.NoFault, fault)
		if _, _, err := w.chat.Find(w.Context(), p); err == nil {
			t.Errorf("fault %d passed for a complete read", fault)
		}
	}
}

func TestReplyToADeletedRootSaysWhereItLanded(t *testing.T) {
	w := newWorld(t)
	root := w.say("@QA go")
	w.Delete(root)
	receipt := w.post(newPost(root.Thread, "QA", "orphan"))
	w.equal(receipt.Thread, w.Opened(w.dev.Channel.ID)[0].ID)
}

func TestUploadThatShowsLate(t *testing.T) {
	w := newWorld(t)
	thread := w.say("@QA go").Thread
	w.SetLagging(true)
	w.equal(w.post(withFile(newPost(thread, "QA", ""))).Thread, thread.ID)

	opening := withFile(newPost(w.dev, "QA", ""))
	_, err := w.chat.Post(w.Context(), opening)
	w.fails(err, core.Unknown, "not in the channel yet")
	w.SetLagging(false)
	_, found := w.find(opening)
	w.equal(found, true)
}

func TestOutcomes(t *testing.T) {
	w := newWorld(t)
	fails := func(p core.Post, outcome core.Outcome, words string) time.Duration {
		t.Helper()
		_, err := w.chat.Post(w.Context(), p)
		w.fails(err, outcome, words)
		return askedWait(err)
	}
	plain := newPost(w.dev, "QA", "hello")
	w.FailPosts(fakechat.RateLimited)
	w.equal(fails(plain, core.NotSent, "rate limits"), time.Second)
	w.RefuseCalls("chat.postMessage", "rate_limited", "never_seen_before")
	fails(plain, core.NotSent, "rate limits")
	fails(plain, core.Unknown, "never_seen_before")
	w.FailCalls("files.getUploadURLExternal", fakechat.ServerError)
	fails(withFile(plain), core.NotSent, "HTTP 500")
	fails(core.Post{Thread: w.dev, File: &core.File{Name: "empty.txt"}}, core.Refused, "empty.txt is empty")

	locked, archived, left, private := w.say("@QA go").Thread, top(w.NewChannel()), top(w.NewChannel()), top(w.NewPrivateChannel())
	w.CloseThread(locked)
	w.CloseThread(archived)
	w.SetJoined(left.Channel.ID, false)
	w.SetJoined(private.Channel.ID, false)
	for in, words := range map[core.Thread]string{locked: "closed to posts", archived: "archived", left: "/invite @baton", private: "is private"} {
		fails(newPost(in, "QA", "hello"), core.Refused, words)
		fails(withFile(newPost(in, "QA", "hello")), core.Refused, words)
	}

	w.Grant(slices.DeleteFunc(manifestScopes(w), func(scope string) bool { return scope == "chat:write" })...)
	w.equal(fails(plain, core.NotSent, "the app lacks chat:write"), time.Minute)
	w.equal(w.Opened(w.dev.Channel.ID), []core.Thread{})
}
