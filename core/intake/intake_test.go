package intake_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"baton/core"
	"baton/core/intake"
	"baton/core/issue"
	"baton/core/secret"
	"baton/store"
)

var channel = core.Channel{Platform: core.Slack, ID: "C1"}

// chat reads a gap when the test lets it.
type chat struct {
	core.Chat
	gaps    chan core.Gap
	results chan error
	rereads *atomic.Int32
}

func (chat) Platform() core.Platform { return core.Slack }

func (c chat) Missed(ctx context.Context, gap core.Gap, _ func(core.Message) error) error {
	select {
	case c.gaps <- gap:
		return <-c.results
	case <-ctx.Done():
		return ctx.Err()
	}
}

type fixture struct {
	*intake.Intake
	t     *testing.T
	db    *store.Store
	chat  chat
	count int
}

func setUp(t *testing.T) *fixture {
	db, err := store.Open(filepath.Join(t.TempDir(), "baton.db"))
	if err != nil {
		t.Fatal(err)
	}
	return setUpOn(t, db)
}

func setUpOn(t *testing.T, db *store.Store) *fixture {
	t.Cleanup(func() { db.Close() })
	var err error
	shop := &core.Workspace{Name: "shop", Channels: []core.Channel{channel}, Users: []core.UserID{"U1"}}
	for n := range 25 {
		shop.Agents = append(shop.Agents, &core.Agent{Name: fmt.Sprint("A", n)})
	}
	team := &core.Team{Workspaces: []*core.Workspace{shop}, Zone: time.UTC}
	f := &fixture{t: t, db: db, chat: chat{gaps: make(chan core.Gap), results: make(chan error), rereads: new(atomic.Int32)}}
	desk := &issue.Desk{Store: db, Team: func() *core.Team { return team }, Secrets: &secret.Masker{}}
	f.Intake, err = intake.New(desk, map[core.Platform]core.Chat{core.Slack: f.chat}, nil, core.DataDir(t.TempDir()), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) say(text string) core.Thread {
	f.count++
	id := fmt.Sprint(f.count)
	m := core.Message{
		Thread: core.Thread{Channel: channel, ID: core.ThreadID(id)}, ID: core.MessageID(id), Opens: true,
		Author: core.Author{ID: "U1"}, Text: core.Text{Body: text, Dialect: core.SlackText}, SentAt: time.Now(),
	}
	if err := f.Receive(f.t.Context(), m); err != nil {
		f.t.Fatal(err)
	}
	return m.Thread
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestLiveMessagesNeverMoveTheBookmarkPastAGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setUp(t)
		first := time.Now()
		go f.CatchUp(t.Context())
		expect := func(when string, want time.Time) {
			t.Helper()
			synctest.Wait()
			if got := must(f.db.Bookmark(core.Slack)).ReadUntil.Time(); !got.Equal(want) {
				t.Errorf("%s, the bookmark is at %v, want %v", when, got, want)
			}
		}

		time.Sleep(time.Hour)
		f.Connected(core.Slack)
		if gap := <-f.chat.gaps; !gap.Since.Equal(first) {
			t.Errorf("read since %v, want the first start", gap.Since)
		}
		f.say("@A1 live, and not held up")
		expect("while the gap is being read", first)

		f.chat.results <- errors.New("down")
		f.say("talk")
		expect("after the read failed", first)

		<-f.chat.gaps
		began := time.Now()
		time.Sleep(time.Hour)
		f.Connected(core.Slack)
		f.chat.results <- nil
		<-f.chat.gaps
		again := time.Now()
		time.Sleep(time.Hour)
		f.say("talk")
		expect("with a second gap unread", began)

		f.chat.results <- nil
		expect("with both read", again)
		f.say("talk")
		expect("with no gap", time.Now())
	})
}

func TestMessageOverTheLimitIsRefused(t *testing.T) {
	f := setUp(t)
	atLimit := f.say("@A1 " + strings.Repeat("x", core.MaxMessageBytes-4))
	over := f.say("@A1 " + strings.Repeat("x", core.MaxMessageBytes-3))
	if must(f.db.IssueIn(atLimit)) == nil || must(f.db.IssueIn(over)) != nil {
		t.Error("want an issue for the message at the limit, and none for the one over it")
	}
	if notice := must(f.db.NextPost(-2)); notice.Thread != over.ID || !strings.Contains(notice.Body, "limit of 1 MB") {
		t.Errorf("told %+v", notice)
	}
}

func TestFullQueueRefusesACall(t *testing.T) {
	f := setUp(t)
	var everyone strings.Builder
	for n := range 25 {
		fmt.Fprintf(&everyone, "@A%d ", n)
	}
	for range core.MaxQueuedRuns / 25 {
		f.say(everyone.String())
	}
	refused := must(f.db.IssueIn(f.say("@A1 one more")))
	if n := must(f.db.QueueLength("shop")); n != core.MaxQueuedRuns {
		t.Errorf("%d runs are queued", n)
	}
	if notice := must(f.db.NextPost(int64(refused.ID))); !strings.Contains(notice.Body, "the limit is 1000") {
		t.Errorf("told %q", notice.Body)
	}
}

func TestTitles(t *testing.T) {
	f := setUp(t)
	for text, want := range map[string]string{
		"@A1, @A2 and @A3: fix sign-up\nmore": "fix sign-up",
		"please ask @A1":                      "please ask @A1",
		"@A1":                                 "@A1",
		"@A1\n\n가입 오류":                        "가입 오류",
	} {
		if got := must(f.db.IssueIn(f.say(text))).Title; got != want {
			t.Errorf("%q is titled %q, want %q", text, got, want)
		}
	}
}

func TestAStopThatOvertakesItsCallIsReadAgainAfterIt(t *testing.T) {
	f := setUp(t)
	thread := f.say("@baton stop")
	if refusal := must(f.db.Refusal(store.Source{Platform: core.Slack, Channel: channel.ID, Message: core.MessageID(thread.ID)}, 0)); refusal != nil {
		t.Error("it was turned down, though the call may be in the gap")
	}
	if posts := must(f.db.FirstPendingPosts()); len(posts) > 0 {
		t.Error("it was answered")
	}
}

func TestNoticesWithoutAnIssueDoNotWaitForEachOther(t *testing.T) {
	f := setUp(t)
	f.say("@baton done")
	f.say("@baton done")
	if posts := must(f.db.FirstPendingPosts()); len(posts) != 2 || posts[0].Lane() == posts[1].Lane() {
		t.Errorf("got %v", posts)
	}
}
