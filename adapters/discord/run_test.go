package discord

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/core"
)

func TestLostConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(*fakediscord.Server){
		"dropped":           (*fakediscord.Server).DropSockets,
		"deaf":              (*fakediscord.Server).GoDeaf,
		"told to reconnect": func(s *fakediscord.Server) { s.Inject(fakediscord.OpReconnect) },
		"session invalid":   func(s *fakediscord.Server) { s.Inject(fakediscord.OpInvalidSession) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if name == "deaf" {
				w.chat.silence = 500 * time.Millisecond
			}
			w.connect()
			w.heard(w.Say(w.ines, w.dev, "before"))
			harm(w.Server)
			w.equal(w.inbox.connections.Await(t, 2)[:2], []int{0, 1})
			w.heard(w.Say(w.ines, w.dev, "after"))
			w.until("one socket is left", func() bool { return w.Connections() == 1 })
			w.equal(w.Identifies(), w.Connects()) // never twice on one socket
			if cause := w.inbox.causes.All()[0]; errors.Is(cause, errSilent) != (name == "deaf") {
				t.Errorf("cause: %v", cause)
			}
		})
	}
}

func TestBrokenHandshakeIsAbandoned(t *testing.T) {
	t.Parallel()
	for _, op := range []fakediscord.Op{fakediscord.OpReconnect, fakediscord.OpInvalidSession, fakediscord.OpHeartbeatAck, fakediscord.OpSilence} {
		for _, stage := range []string{"Hello", "READY"} {
			t.Run(fmt.Sprintf("op %d for %s", op, stage), func(t *testing.T) {
				w := newWorld(t)
				w.chat.silence, w.chat.sessionGap = 250*time.Millisecond, 0
				if stage == "Hello" {
					w.InPlaceOfHello(op)
				} else {
					w.InPlaceOfReady(op)
				}
				w.connect()
				if w.Connects() < 2 || len(w.inbox.causes.All()) == 0 {
					t.Errorf("%d sockets, causes %v", w.Connects(), w.inbox.causes.All())
				}
			})
		}
	}
}

func TestRefusedSessionIsNotAskedForAgainTooSoon(t *testing.T) {
	w := newWorld(t)
	w.chat.sessionGap = time.Second
	w.SetSessionGap(time.Second)
	w.connect()
	w.DropSockets()
	w.inbox.connections.Await(t, 2)
	if w.Connects() > 3 {
		t.Errorf("%d sockets for two sessions", w.Connects())
	}
}

func TestBusyInboxKeepsTheSocketAndTheOrder(t *testing.T) {
	w := newWorld(t)
	w.SetHeartbeat(200 * time.Millisecond)
	release := make(chan struct{})
	w.inbox.receive = func(core.Message) error { <-release; return nil }
	w.inbox.reply = func(string) core.Reply { return core.Reply{Text: "here"} }
	w.connect()
	var want []string
	for i := range 200 {
		want = append(want, fmt.Sprint(i))
		w.Say(w.ines, w.dev, want[i])
	}
	// The command is behind them on the socket, so the socket is still being read.
	w.equal(check(w.Command(w.ines, w.dev, "help"))(t).Text, "here")
	close(release)
	w.equal(bodies(w.inbox.messages.Await(t, 200)), want)
	w.equal(w.Connects(), 1)
}

func TestOverflowAsksForCatchUp(t *testing.T) {
	w := newWorld(t)
	q := newEventQueue(w.chat, w.inbox)
	q.put(t.Context(), event{kind: "READY"})
	release := make(chan struct{})
	w.inbox.receive = func(core.Message) error { <-release; return nil }
	running.Go(func() { q.work(t.Context()) })
	w.inbox.connections.Await(t, 1)
	for range queueLength + 2 {
		q.offer(event{kind: "MESSAGE_CREATE", data: []byte(`{"id":"1","channel_id":"2","author":{"id":"3"}}`)})
	}
	close(release)
	if before := w.inbox.connections.Await(t, 2)[1]; before > queueLength {
		t.Errorf("told only after %d messages", before)
	}
}

func TestEventThatWasLetGoAsksForCatchUp(t *testing.T) {
	w := newWorld(t)
	w.inbox.receive = func(m core.Message) error {
		if m.Text.Body == "first" {
			return errors.New("disk full")
		}
		return nil
	}
	w.connect()
	w.Say(w.ines, w.dev, "first")
	w.heard(w.Say(w.ines, w.dev, "second"))
	w.equal(w.inbox.connections.All(), []int{0, 0})
}

func TestFailedLookUpLosesNothing(t *testing.T) {
	w := newWorld(t)
	thread := w.newThread()
	w.Archive(thread)
	w.connect()
	say := func(id string) { // in a thread of which no event has told
		w.Dispatch("MESSAGE_CREATE", fakediscord.Object{
			"id": id, "guild_id": fakediscord.GuildID, "channel_id": thread.ID, "author": fakediscord.Object{"id": w.ines},
		})
	}
	w.FailRequests("/channels/", fakechat.ServerError, fakechat.RateLimited)
	say("1")
	w.equal(w.heard(fakechat.Sent{ID: "1"}).Thread, thread)
	w.equal(len(w.inbox.connections.All()), 1)

	w.FailRequests("/members/", fakechat.ServerError, fakechat.ServerError, fakechat.ServerError, fakechat.ServerError)
	say("2")
	w.inbox.connections.Await(t, 2)
	w.equal(len(w.inbox.messages.All()), 1) // and not one without its roles
}

func TestRefusalsAreSaidPlainly(t *testing.T) {
	t.Parallel()
	for words, harm := range map[string]func(*fakediscord.Server){
		"DISCORD_BOT_TOKEN":      (*fakediscord.Server).RevokeToken,
		"Message Content Intent": func(s *fakediscord.Server) { s.SetMessageContent(false) },
		"only 5 more times":      func(s *fakediscord.Server) { s.SetSessionBudget(5) },
	} {
		t.Run(words, func(t *testing.T) {
			w := newWorld(t)
			harm(w.Server)
			w.start()
			if cause := w.inbox.causes.Await(t, 1)[0]; !strings.Contains(cause.Error(), words) {
				t.Errorf("cause: %v", cause)
			}
			w.equal(w.Connections(), 0)
		})
	}
}

func TestPace(t *testing.T) {
	t.Parallel()
	var p pace
	if wait := p.after(true, time.Second, errDropped); wait != 0 {
		t.Errorf("the first reconnect waits %v", wait)
	}
	if wait := p.after(false, 0, errIntent); wait < 30*time.Second {
		t.Errorf("a missing intent is tried again after %v", wait)
	}
	for _, cause := range []error{errDropped, errNoSession, errIntent} {
		left, p := 1000, pace{}
		for spent := time.Duration(0); ; left-- {
			spent += budgetWait(discordgo.SessionInformation{Total: 1000, Remaining: left, ResetAfter: int((24*time.Hour - spent).Milliseconds())})
			if spent += p.after(errors.Is(cause, errDropped), 0, cause); spent >= 24*time.Hour || left < 0 {
				break
			}
		}
		if left < spareSessions {
			t.Errorf("a day of %q leaves %d sessions", cause, left)
		}
	}
}

func TestDownAtStart(t *testing.T) {
	w := newWorld(t)
	w.inbox.reply = func(string) core.Reply { return core.Reply{Text: "here"} }
	w.SetDown(true)
	w.fails(w.chat.Verify(t.Context()), core.NotSent, "503")
	w.start()
	w.inbox.causes.Await(t, 1)
	w.FailRequests("/commands", fakechat.ServerError)
	w.SetDown(false)
	w.inbox.connections.Await(t, 1)
	m := w.heard(w.Say(w.ines, w.dev, "@baton hello"))
	w.equal(m.Text.Marks[0].Kind, core.MarkBot)
	w.post(newPost(m.Thread, "QA", "hello"))
	w.equal(check(w.Command(w.ines, w.dev, "help"))(t).Text, "here")
}

func TestVerify(t *testing.T) {
	w := newWorld(t)
	verify := func(token string) error {
		return New(Options{APIURL: strings.TrimSuffix(w.APIURL(), "/"), Token: token}).Verify(t.Context())
	}
	w.equal(verify(" Bot "+fakediscord.Token+"\r\n"), nil)
	for _, token := range []string{"", "wrong", "two\nlines"} {
		w.fails(verify(token), core.Refused, "DISCORD_BOT_TOKEN")
	}
}

// BenchmarkMessage times a message from the fake's socket to the inbox.
func BenchmarkMessage(b *testing.B) {
	fake := fakediscord.New()
	defer fake.Close()
	dev, ines := fake.NewChannel(), fake.NewPerson("ines")
	arrived := make(chan struct{})
	in := &inbox{receive: func(core.Message) error { arrived <- struct{}{}; return nil }}
	running.Go(func() { New(Options{APIURL: fake.APIURL(), Token: fakediscord.Token}).Run(b.Context(), in) })
	for changed := fake.Changed(); fake.Connections() == 0; changed = fake.Changed() {
		<-changed
	}
	for b.Loop() {
		fake.Say(ines, dev, "@baton please look at the sign-up form")
		<-arrived
	}
}
