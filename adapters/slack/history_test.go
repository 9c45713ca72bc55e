package slack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakeslack"
	"baton/core"
)

const day = 24 * time.Hour

func (w *world) missed(gap core.Gap) (all []core.Message, err error) {
	err = w.chat.Missed(w.Context(), gap, func(m core.Message) error { all = append(all, m); return nil })
	return all, err
}

func (w *world) history(in core.Thread) []core.Message {
	w.Helper()
	messages, err := w.chat.History(w.Context(), in)
	w.ok(err)
	return messages
}

func TestHistory(t *testing.T) {
	w := newWorld(t)
	root := w.SayWith(w.ines, w.dev.Channel.ID, object{"text": "0", "blocks": []object{{"type": "context", "elements": []object{{"type": "dial"}}}}})
	w.post(newPost(root.Thread, "QA", "own"))
	want := []string{"0"}
	for n := 1; n < 1200; n++ {
		if w.Reply(w.ines, root.Thread, fmt.Sprint(n)); n < 100 || n >= 300 {
			want = append(want, fmt.Sprint(n))
		}
	}
	w.FailCalls("conversations.replies", fakechat.NoFault, fakechat.RateLimited, fakechat.LandedLost)
	w.equal(bodies(w.history(root.Thread)), want)

	gone := w.say("never mind")
	w.Delete(gone)
	w.equal(w.history(gone.Thread), []core.Message{})
}

func TestMissed(t *testing.T) {
	w := newWorld(t)
	w.SetPageSize(2)
	w.Backdate(90 * day)
	ancient, forgotten := w.say("ancient").Thread, w.say("forgotten").Thread
	w.Backdate(7 * day)
	old, edited := w.say("old").Thread, w.say("typo")
	w.Reply(w.ines, old, "seen")
	w.Reply(w.ines, w.say("quiet").Thread, "seen")
	w.Backdate(0)

	w.Edit(edited, "mended")
	w.Reply(w.ines, old, "in an old thread")
	w.Reply(w.ines, ancient, "in a known thread")
	w.SayWith(w.ines, w.dev.Channel.ID, object{"subtype": "thread_broadcast", "thread_ts": forgotten.ID, "text": "broadcast"})
	fresh := w.say("fresh").Thread
	w.post(newPost(fresh, "QA", "own"))
	want := []string{"mended", "in an old thread", "in a known thread", "broadcast", "fresh"}
	for n := range 3 {
		want = append(want, fmt.Sprint("reply ", n))
		w.Reply(w.ines, fresh, fmt.Sprint("reply ", n))
	}
	for n := range 3 {
		want = append(want, "direct")
		w.SayDirect(w.NewPerson(fmt.Sprint("p", n)), "direct")
	}
	w.FailCalls("conversations.history", fakechat.NoFault, fakechat.RateLimited)
	w.FailCalls("users.conversations", fakeslack.LandedEmpty)

	all, err := w.missed(core.Gap{Since: time.Now().Add(-time.Hour), Channels: []core.ChannelID{w.dev.Channel.ID}, Threads: []core.Thread{ancient, old}})
	w.ok(err)
	w.equal(bodies(all), want)
	w.equal([]any{all[1].Thread, all[len(all)-1].Thread.Direct}, []any{old, true})
	w.equal(w.Calls("conversations.replies"), 5) // the quiet thread is not read; the fresh one has two pages
}

func TestMissedGoesOnPastABadChannel(t *testing.T) {
	w := newWorld(t)
	left, flaky := w.NewChannel(), w.NewChannel()
	w.SetJoined(left, false)
	gap := core.Gap{Since: time.Now().Add(-time.Hour), Channels: []core.ChannelID{flaky, "C0GONE", left, w.dev.Channel.ID}}
	w.say("@QA go")
	all, err := w.missed(gap)
	w.equal([]any{bodies(all), err}, []any{[]string{"@QA go"}, nil})
	w.logged("not_in_channel")

	w.RefuseCalls("conversations.history", strings.Fields(strings.Repeat("invalid_cursor ", 4))...)
	all, err = w.missed(gap)
	w.equal(bodies(all), []string{"@QA go"})
	w.fails(err, core.Unknown, "invalid_cursor")

	full := errors.New("the disk is full")
	w.equal(w.chat.Missed(w.Context(), gap, func(core.Message) error { return full }), full)
}

func TestDownload(t *testing.T) {
	w := newWorld(t)
	log := core.File{Name: "../로그 1.html", Data: []byte("<!DOCTYPE html>\x00\xff")}
	for _, by := range []core.UserID{w.ines, w.NewOutsider("olga")} { // an outsider's file comes as a stub
		sent := w.Reply(by, w.dev, "", log)
		file := w.history(sent.Thread)[0].Files[0]
		var got bytes.Buffer
		w.ok(w.chat.Download(w.Context(), file, &got))
		w.equal([]any{file.Name, file.Size, got.Bytes()}, []any{log.Name, len(log.Data), log.Data})

		w.Delete(sent)
		w.fails(w.chat.Download(w.Context(), file, io.Discard), core.Refused, "attach it again")
	}

	file := w.history(w.say("", log).Thread)[0].Files[0]
	w.Grant()
	var got bytes.Buffer
	w.fails(w.chat.Download(w.Context(), file, &got), core.Refused, "files:read")
	w.equal(got.Len(), 0)
}

func TestTokenGoesOnlyToSlack(t *testing.T) {
	w := newWorld(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	w.fails(w.chat.Download(w.Context(), core.Attachment{Ref: elsewhere.URL}, io.Discard), core.Refused, "not stored in Slack")

	redirecting := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer redirecting.Close()
	w.configure(func(o *Options) { o.APIURL = redirecting.URL })
	w.fails(w.chat.Download(w.Context(), core.Attachment{Ref: redirecting.URL}, io.Discard), core.Refused, "not stored in Slack")

	for address, want := range map[string]bool{ // judged without a request
		"https://files.slack.com/f":                true,
		"http://files.slack.com/f":                 false,
		"https://files.slack.com.evil.example/f":   false,
		"https://files.slack.com@evil.example/f":   false,
		"https://evil.example/https://a.slack.com": false,
	} {
		u, err := url.Parse(address)
		w.ok(err)
		w.equal([]any{address, w.chat.holdsFiles(u)}, []any{address, want})
	}
}
