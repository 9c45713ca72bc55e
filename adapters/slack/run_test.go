package slack

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

func TestAcknowledgesOnlyWhatIsStored(t *testing.T) {
	w := newWorld(t)
	var tries atomic.Int32
	w.receive = func(m core.Message) error {
		if m.Text.Body == "never" || m.Text.Body == "retried" && tries.Add(1) == 1 {
			return errors.New("the disk is full")
		}
		return nil
	}
	w.connect()
	w.RetryAfter(time.Hour)
	w.say("never")
	w.heard(w.say("stored"))
	w.until("the later one is acknowledged", func() bool { return w.Unacked() < 2 })
	w.equal([]int{w.Unacked(), len(w.connections.All())}, []int{1, 2}) // the second starts a catch-up
	w.logged("the disk is full")

	w.RetryAfter(10 * time.Millisecond)
	w.heard(w.say("retried"))
}

func TestStalledInboxLosesNothingAndKeepsTheOrder(t *testing.T) {
	w := newWorld(t)
	open := make(chan struct{})
	w.receive = func(core.Message) error { <-open; return nil }
	w.reply = func(string) core.Reply { return core.Reply{Text: "here"} }
	w.connect()
	w.RetryAfter(time.Hour)
	w.FailCalls("users.info", fakechat.ServerError) // one lookup ends after the others
	var want []string
	for n := range 500 {
		want = append(want, fmt.Sprint(n))
		w.Say(w.NewPerson(fmt.Sprint("p", n)), w.dev.Channel.ID, want[n])
	}
	answer, err := w.Command(w.ines, w.dev.Channel.ID, "help")
	w.equal([]any{answer.Text, err, w.Unacked()}, []any{"here", nil, 500})
	close(open)
	w.equal(w.settled(), want)
	w.equal(w.Connects(), 1)
}

func TestUnparsableEvents(t *testing.T) {
	w := newWorld(t)
	w.connect()
	w.RetryAfter(time.Hour)
	w.SendFrame("not JSON")
	w.SendFrame(`{"type":"new_kind"}`)
	w.Raise(`{"type":"new_kind","user":{"id":7}}`)
	w.Raise(`"only a string"`)
	w.Raise(`{"type":"message"}`)
	w.Raise(fmt.Sprintf(`{"type":"message","channel":%q,"user":%q,"ts":"1800000001.000100","files":7,"edited":[],"text":"wrong types"}`, w.dev.Channel.ID, w.ines))
	w.SayWith(w.ines, w.dev.Channel.ID, object{"text": "new element", "blocks": []object{{"type": "actions", "elements": []object{{"type": "dial"}}}}})
	w.equal(w.settled(), []string{"wrong types", "new element"})
	w.equal(w.Connects(), 1)
}

func TestEventsThatSlackDroppedAreCaughtUpOn(t *testing.T) {
	w := newWorld(t)
	w.connect()
	w.SendFrame(`{"type":"events_api","envelope_id":"e1","payload":{"type":"app_rate_limited","minute_rate_limited":1518467820}}`)
	w.connections.Await(w, 2)
	w.equal(w.Connects(), 1)
}

func TestDisconnectFrames(t *testing.T) {
	w := newWorld(t)
	w.connect()
	w.SendFrame(`{"type":"disconnect","reason":"warning"}`)
	w.heard(w.say("behind a warning"))
	w.equal(w.Connects(), 1)

	w.SendFrame(`{"type":"disconnect","reason":"refresh_requested"}`)
	w.equal(w.connections.Await(w, 2), []int{0, 1})
	w.equal(w.causes.All(), []error{})

	w.until("the old socket is gone", func() bool { return w.Connections() == 1 })
	w.SendFrame(`{"type":"disconnect","reason":"link_disabled"}`)
	cause := w.causes.Await(w, 1)[0]
	w.fails(cause, core.NotSent, "turn on Socket Mode")
	w.equal(askedWait(cause), maxBackoff)
}

// The time is a lower bound, which no slow machine can break.
func TestReconnectsAreThrottled(t *testing.T) {
	w := newWorld(t)
	w.TurnAway("refresh_requested")
	began := time.Now()
	w.start()
	w.connections.Await(w, 10)
	if took := time.Since(began); took < 300*time.Millisecond {
		t.Errorf("ten connections in %s", took)
	}
}

func TestRateLimitOnConnectingIsObeyed(t *testing.T) {
	w := newWorld(t)
	w.EnforceRateLimits()
	w.TurnAway("refresh_requested")
	w.start()
	if wait := askedWait(w.causes.Await(w, 1)[0]); wait < 30*time.Second {
		t.Errorf("waits %s", wait)
	}
	w.equal(w.Calls("apps.connections.open"), 4)
}

func TestDeafSocketIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.configure(func(o *Options) { o.Silence = 60 * time.Millisecond })
	w.start()
	for round := 1; round <= 15; round++ {
		greeted := len(w.connections.Await(w, round))
		w.GoDeaf()
		w.connections.Await(w, greeted+1)
	}
	w.until("one socket is left", func() bool { return w.Connections() == 1 })
	w.equal(w.causes.All()[0], "nothing came from Slack for 60ms, so baton is reconnecting")
	w.until("a message is heard", func() bool { w.say("still here"); return len(w.messages.All()) > 0 })
}

func TestQuietSocketIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.configure(func(o *Options) { o.Silence = 900 * time.Millisecond })
	w.connect()

	// A deaf socket of another world is the clock: its silence runs out twice.
	clock := openWorld(t)
	clock.configure(func(o *Options) { o.Silence = 900 * time.Millisecond })
	clock.connect()
	for round := 2; round <= 3; round++ {
		clock.GoDeaf()
		clock.connections.Await(clock, round)
	}
	w.equal([]any{w.Connects(), w.causes.All()}, []any{1, []error{}})
}

func TestRevokedToken(t *testing.T) {
	w := newWorld(t)
	w.connect()
	w.RevokeToken()
	cause := w.causes.Await(w, 2)[1]
	w.fails(cause, core.NotSent, "SLACK_BOT_TOKEN was refused by Slack (token_revoked); set it to")
	w.equal(askedWait(cause), time.Minute)

	_, err := w.chat.Post(w.Context(), newPost(w.dev, "QA", "kept for later"))
	w.fails(err, core.NotSent, "SLACK_BOT_TOKEN")
	w.fails(w.chat.Verify(w.Context()), core.Refused, "SLACK_BOT_TOKEN")
}

func TestSlackDownAtStart(t *testing.T) {
	w := newWorld(t)
	w.SetDown(true)
	w.fails(w.chat.Verify(w.Context()), core.Unknown, "HTTP 503")
	w.start()
	w.causes.Await(w, 2)
	w.SetDown(false)
	w.connections.Await(w, 1)
	w.post(newPost(w.dev, "QA", "own"))
	w.say("@baton hello")
	w.equal(w.settled(), []string{"@baton hello"})
}

func TestAnotherProgramOnTheAppIsReported(t *testing.T) {
	w := newWorld(t)
	w.connect()
	w.configure(func(*Options) {})
	w.start()
	w.logged("give each baton its own app")
}

func TestTwinsAreOneMessage(t *testing.T) {
	w := newWorld(t)
	w.connect()
	w.Redeliver(w.Reply(w.ines, w.say("root").Thread, "@baton go"))
	all := w.messages.Await(w, 4)
	w.equal(all[2], all[1])
	w.equal(all[3], all[1])
}

func TestEditsUnfurlsAndDeletions(t *testing.T) {
	w := newWorld(t)
	w.connect()
	root := w.say("root")
	reply := w.Reply(w.ines, root.Thread, "one")
	w.Unfurl(reply, "a preview")
	w.Edit(reply, "two")
	w.Edit(reply, "three")
	w.Unfurl(reply, "another")
	w.Delete(root) // it has a reply, so it becomes a tombstone
	w.Delete(reply)
	w.equal(w.settled(), []string{"root", "one", "two\n\n> a preview", "three\n\n> a preview"})
	w.equal(w.deletions.All(), []core.MessageID{root.ID, reply.ID})
	all := w.messages.All()
	w.equal([]any{all[0].Opens, all[3].Opens, all[3].ID, all[3].Thread}, []any{true, false, reply.ID, root.Thread})
	if !all[1].EditedAt.IsZero() || !all[3].EditedAt.After(all[2].EditedAt) {
		t.Errorf("the edits cannot be put in order: %v", all)
	}
}

func TestOwnPostsAndSystemMessagesAreNotInput(t *testing.T) {
	w := newWorld(t)
	w.connect()
	status := newPost(w.dev, "", "@QA status")
	w.ok(w.chat.Edit(w.Context(), w.post(status).Message, status))
	w.post(newPost(w.dev, "Backend", "@QA persona"))
	w.post(withFile(newPost(w.dev, "Backend", "@QA file")))
	for subtype := range strings.FieldsSeq("channel_join channel_topic thread_broadcast me_message") {
		w.SayWith(w.ines, w.dev.Channel.ID, object{"subtype": subtype, "text": subtype})
	}
	w.SayWith(w.NewBot("other"), w.dev.Channel.ID, object{"subtype": "bot_message", "user": "", "username": "baton", "text": "namesake"})
	w.equal(w.settled(), []string{"thread_broadcast", "me_message", "namesake"})
}

func TestChannelWithANewIDIsReported(t *testing.T) {
	w := newWorld(t)
	w.connect()
	w.Raise(`{"type":"channel_id_changed","old_channel_id":"G0OLD","new_channel_id":"C0NEW"}`)
	w.logged("old=G0OLD new=C0NEW")
}
