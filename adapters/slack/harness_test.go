package slack

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakeslack"
	"baton/core"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = fakeslack.Object

// world is a fake Slack with one channel and one person, and baton's adapter.
// It is also the adapter's inbox and log.
type world struct {
	*testing.T
	*fakeslack.Server
	chat *Chat
	dev  core.Thread // the channel itself
	ines core.UserID

	messages    fakechat.Record[core.Message]
	deletions   fakechat.Record[core.MessageID]
	origins     fakechat.Record[core.Origin]
	connections fakechat.Record[int] // how many messages came before each
	causes      fakechat.Record[error]
	log         fakechat.Record[string]

	// These are set before the adapter runs.
	receive func(core.Message) error
	reply   func(lineOrAction string) core.Reply
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return openWorld(t)
}

func openWorld(t *testing.T) *world {
	fake := fakeslack.New()
	w := &world{T: t, Server: fake, dev: top(fake.NewChannel()), ines: fake.NewPerson("ines")}
	w.configure(func(*Options) {})
	t.Cleanup(func() {
		w.equal(fake.Violations(), []string{})
		fake.Close()
	})
	return w
}

// configure gives a new adapter.
func (w *world) configure(change func(*Options)) {
	opts := Options{APIURL: w.APIURL(), BotToken: fakeslack.BotToken, AppToken: fakeslack.AppToken, Log: slog.New(slog.NewTextHandler(w, nil))}
	change(&opts)
	w.chat = New(opts)
}

func (w *world) start() {
	var running sync.WaitGroup
	chat := w.chat
	running.Go(func() { chat.Run(w.Context(), inbox{w}) })
	w.Cleanup(running.Wait)
}

// connect returns once the adapter has done all that a greeting starts.
func (w *world) connect() {
	w.start()
	w.connections.Await(w, 1)
	_, _ = w.chat.userGroups(w.Context())
}

func (w *world) until(what string, condition func() bool) {
	w.Helper()
	if !fakechat.Eventually(condition) {
		w.Fatalf("timed out waiting until %s; the log has %q", what, w.log.All())
	}
}

func (w *world) say(text string, files ...core.File) fakechat.Sent {
	return w.Reply(w.ines, w.dev, text, files...)
}

func (w *world) heard(sent fakechat.Sent) core.Message {
	w.Helper()
	same := func(m core.Message) bool { return m.ID == sent.ID }
	w.until("the message arrives", func() bool { return slices.ContainsFunc(w.messages.All(), same) })
	all := w.messages.All()
	return all[slices.IndexFunc(all, same)]
}

// settled returns the texts that the inbox has, once every event is acknowledged.
func (w *world) settled() []string {
	w.Helper()
	w.until("all is acknowledged", func() bool { return w.Unacked() == 0 })
	return bodies(w.messages.All())
}

func (w *world) logged(words string) {
	w.Helper()
	w.until("the log says "+words, func() bool { return strings.Contains(strings.Join(w.log.All(), ""), words) })
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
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
	if e, ok := errors.AsType[*core.ChatError](err); !ok || e.Outcome != outcome || !strings.Contains(err.Error(), words) {
		w.Errorf("got %#v (%v), want %q with outcome %d", e, err, words, outcome)
	}
}

var keys atomic.Int64

func newPost(in core.Thread, sender, text string) core.Post {
	return core.Post{Key: fmt.Sprint("key", keys.Add(1)), Since: time.Now(), Thread: in, Sender: sender, Text: text}
}

func withFile(p core.Post) core.Post {
	p.File = &core.File{Name: "out.png", Data: []byte("\x89PNG\x00")}
	return p
}

func (w *world) post(p core.Post) core.Receipt {
	w.Helper()
	receipt, err := w.chat.Post(w.Context(), p)
	w.ok(err)
	return receipt
}

func top(id core.ChannelID) core.Thread { return core.Thread{Channel: channel(string(id))} }

func bodies(messages []core.Message) (all []string) {
	for _, m := range messages {
		all = append(all, m.Text.Body)
	}
	return all
}

func (w *world) Write(line []byte) (int, error) {
	w.log.Add(string(line))
	return len(line), nil
}

type inbox struct{ w *world }

func (i inbox) Receive(_ context.Context, m core.Message) (err error) {
	if i.w.receive != nil {
		err = i.w.receive(m)
	}
	if err == nil {
		i.w.messages.Add(m)
	}
	return err
}

func (i inbox) Delete(_ context.Context, _ core.Channel, id core.MessageID) error {
	i.w.deletions.Add(id)
	return nil
}

func (i inbox) Press(_ context.Context, p core.Press) core.Reply {
	i.w.origins.Add(p.Origin)
	return i.w.reply(p.Action)
}

func (i inbox) Command(_ context.Context, c core.Command) core.Reply {
	i.w.origins.Add(c.Origin)
	return i.w.reply(c.Line.Body)
}

func (i inbox) Complete(context.Context, core.Command, string) []core.Suggestion { return nil }
func (i inbox) Connected(core.Platform)                                          { i.w.connections.Add(len(i.w.messages.All())) }
func (i inbox) Disconnected(_ core.Platform, cause error)                        { i.w.causes.Add(cause) }
