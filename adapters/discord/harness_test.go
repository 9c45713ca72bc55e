package discord

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/core"
)

// running lets each test end without waiting out the library's second of closing.
var running sync.WaitGroup

func TestMain(m *testing.M) {
	code := m.Run()
	running.Wait()
	// Nothing can end an Open that has deadlocked, as some tests make it do.
	if err := goleak.Find(goleak.IgnoreAnyFunction("github.com/bwmarrin/discordgo.(*Session).Open")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

var testCommands = []core.CommandSpec{
	{Name: "help", Help: strings.Repeat("long ", 50)},
	{Name: "issues", Options: []core.OptionSpec{{Name: "status", Choices: []string{"open", "done"}}}},
	{Name: "schedule add", Help: "Add one", Options: []core.OptionSpec{
		{Name: "zone"}, {Name: "agent", Required: true, Complete: true}, {Name: "prompt", Required: true},
	}},
	{Name: "schedule list", Help: "List them"},
}

// world is a fake Discord with one channel and one person, and baton's adapter.
type world struct {
	*testing.T
	*fakediscord.Server
	chat  *Chat
	inbox *inbox
	log   *fakechat.Record[string]
	dev   core.ChannelID
	ines  core.UserID
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return newSerialWorld(t)
}

func newSerialWorld(t *testing.T) *world {
	fake := fakediscord.New()
	w := &world{T: t, Server: fake, dev: fake.NewChannel(), ines: fake.NewPerson("ines"), log: &fakechat.Record[string]{}, inbox: &inbox{}}
	w.restart()
	t.Cleanup(func() {
		if v := fake.Violations(); len(v) > 0 {
			t.Errorf("Discord would refuse: %q", v)
		}
		fake.Close()
	})
	return w
}

// restart gives an adapter that knows nothing yet.
func (w *world) restart() {
	log := slog.New(slog.NewTextHandler(logWriter{w.log}, nil))
	w.chat = New(Options{APIURL: w.APIURL(), Token: fakediscord.Token, Commands: testCommands, Log: log})
}

func (w *world) start() {
	chat := w.chat
	running.Go(func() { chat.Run(w.Context(), w.inbox) })
}

// connect returns once the adapter has heard all about the server.
func (w *world) connect() {
	w.start()
	w.until("the server is known", func() bool { return w.chat.known.rolesOf(fakediscord.GuildID) != nil })
	w.inbox.connections.Await(w.T, 1)
}

func (w *world) until(what string, condition func() bool) {
	w.Helper()
	until(w.T, what, condition)
}

func until(t *testing.T, what string, condition func() bool) {
	t.Helper()
	if !fakechat.Eventually(condition) {
		t.Fatalf("timed out waiting until %s", what)
	}
}

// heard waits for a message to reach the inbox.
func (w *world) heard(sent fakechat.Sent) (m core.Message) {
	w.Helper()
	w.until("the message arrives", func() bool {
		all := w.inbox.messages.All()
		i := slices.IndexFunc(all, func(m core.Message) bool { return m.ID == sent.ID })
		if i >= 0 {
			m = all[i]
		}
		return i >= 0
	})
	return m
}

var keys atomic.Int64

func newPost(in core.Thread, sender, text string) core.Post {
	return core.Post{Key: fmt.Sprint("key", keys.Add(1)), Since: time.Now(), Thread: in, Title: "A title", Sender: sender, Text: text}
}

func (w *world) post(p core.Post) core.Receipt {
	w.Helper()
	return check(w.chat.Post(w.Context(), p))(w.T)
}

func (w *world) missed(gap core.Gap) (all []core.Message) {
	w.Helper()
	if err := w.chat.Missed(w.Context(), gap, func(m core.Message) error { all = append(all, m); return nil }); err != nil {
		w.Fatal(err)
	}
	return all
}

func (w *world) newThread() core.Thread { return w.Say(w.ines, w.dev, "@QA go").Thread }

func top(id core.ChannelID) core.Thread {
	return core.Thread{Channel: core.Channel{Platform: core.Discord, ID: id}}
}

func check[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func (w *world) equal(got, want any) {
	w.Helper()
	if g, x := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != x {
		w.Errorf("got  %.600s\nwant %.600s", g, x)
	}
}

func (w *world) fails(err error, outcome core.Outcome, words string) {
	w.Helper()
	e, ok := errors.AsType[*core.ChatError](err)
	if !ok || e.Outcome != outcome || !strings.Contains(err.Error(), words) {
		w.Errorf("got %v with outcome %d, want %q with outcome %d", err, outcomeOf(err), words, outcome)
	}
}

func bodies(messages []core.Message) (all []string) {
	for _, m := range messages {
		all = append(all, m.Text.Body)
	}
	return all
}

func (w *world) lines(in core.Thread) (all []string) {
	for _, p := range w.Posts(in) {
		all = append(all, p.Sender+": "+p.Text)
	}
	return all
}

type logWriter struct{ *fakechat.Record[string] }

func (l logWriter) Write(p []byte) (int, error) {
	l.Add(string(p))
	return len(p), nil
}

// inbox records what it is told. Its functions are set before the adapter runs.
type inbox struct {
	messages    fakechat.Record[core.Message]
	deletions   fakechat.Record[string]
	commands    fakechat.Record[core.Command]
	presses     fakechat.Record[core.Press]
	connections fakechat.Record[int] // how many messages came before each
	causes      fakechat.Record[error]

	receive func(core.Message) error
	reply   func(nameOrAction string) core.Reply
	suggest func(option string) []core.Suggestion
}

func (i *inbox) Receive(_ context.Context, m core.Message) error {
	if i.receive != nil {
		if err := i.receive(m); err != nil {
			return err
		}
	}
	i.messages.Add(m)
	return nil
}

func (i *inbox) Delete(_ context.Context, ch core.Channel, id core.MessageID) error {
	i.deletions.Add(string(ch.ID) + "/" + string(id))
	return nil
}

func (i *inbox) Press(_ context.Context, p core.Press) core.Reply {
	i.presses.Add(p)
	return i.reply(p.Action)
}

func (i *inbox) Command(_ context.Context, c core.Command) core.Reply {
	i.commands.Add(c)
	return i.reply(c.Name)
}

func (i *inbox) Complete(_ context.Context, _ core.Command, option string) []core.Suggestion {
	return i.suggest(option)
}

func (i *inbox) Connected(core.Platform)                   { i.connections.Add(len(i.messages.All())) }
func (i *inbox) Disconnected(_ core.Platform, cause error) { i.causes.Add(cause) }
