package schedule

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/secret"
	"baton/store"
)

var (
	channel = core.Channel{Platform: core.Slack, ID: "C1"}
	ines    = core.Origin{Channel: channel, Author: core.Author{ID: "U1", Name: "ines", Member: true}}
	tomas   = core.Origin{Channel: channel, Author: core.Author{ID: "U2", Name: "tomas", Member: true, Groups: []core.UserID{"S1"}}}
)

// rig is a Book and a Clock on a real store, with agents that end a run as soon as it is ready.
type rig struct {
	testing.TB
	Book
	path    string
	team    atomic.Pointer[core.Team]
	outcome atomic.Pointer[issue.Outcome] // of each run; nil leaves it running
	stop    func()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRig(t testing.TB) *rig {
	r := &rig{TB: t, path: filepath.Join(t.TempDir(), "baton.db"), stop: func() {}}
	r.setTeam(func(*core.Workspace) {})
	r.answer("Done.")
	desk := &issue.Desk{Store: must(store.Open(r.path)), Team: r.team.Load, Secrets: new(secret.Masker), Claim: r.work}
	r.Book = Book{Desk: desk, Workspace: "shop", By: ines}
	t.Cleanup(func() {
		r.stop()
		r.Desk.Store.Close()
	})
	return r
}

// simulate runs a test on a simulated clock, from a time in UTC on.
func simulate(t *testing.T, from string, test func(*rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(utc(from)))
		r := newRig(t)
		r.start()
		test(r)
	})
}

func utc(text string) time.Time { return must(time.Parse(time.DateTime, (text + ":00")[:19])) }

func (r *rig) setTeam(change func(*core.Workspace)) {
	w := &core.Workspace{
		Name: "shop", Channels: []core.Channel{channel}, Users: []core.UserID{"U1", "S1"}, Lead: "QA",
		Agents: []*core.Agent{{Name: "QA"}, {Name: "Writer"}},
	}
	change(w)
	r.team.Store(&core.Team{Workspaces: []*core.Workspace{w}, Zone: time.UTC})
}

func (r *rig) reload(change func(*core.Workspace)) {
	r.setTeam(change)
	r.ok(r.Desk.Do((*issue.Change).Reconsider))
	synctest.Wait()
}

func (r *rig) answer(text string) { r.outcome.Store(&issue.Outcome{Result: core.Result{Answer: text}}) }

func (r *rig) work(c *issue.Change) error {
	run, err := c.NextRun("", store.At(c.Now), nil)
	if err != nil || run == nil {
		return err
	}
	i := must(c.Load(run.IssueID))
	run = i.Unfinished(run.ID)
	if o := r.outcome.Load(); must(i.Start(run)) && o != nil {
		return i.Conclude(run, *o)
	}
	return nil
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { (&Clock{Desk: r.Desk, Log: slog.New(slog.DiscardHandler)}).Run(ctx) })
	r.stop = func() { cancel(); wg.Wait() }
	synctest.Wait()
}

// downUntil stops baton, and starts it afresh at a later time.
func (r *rig) downUntil(at time.Time) {
	r.stop()
	r.ok(r.Desk.Store.Close())
	time.Sleep(time.Until(at))
	r.Desk.Store = must(store.Open(r.path))
	r.start()
}

func (r *rig) until(at string) {
	time.Sleep(time.Until(utc(at)))
	synctest.Wait()
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func fields(when, prompt string) Fields {
	return Fields{When: &when, Agent: new("qa"), Prompt: &prompt}
}

func (r *rig) add(when string) *Schedule { return must(r.Add(fields(when, "check"))) }

// expect checks a schedule's history, oldest first, with each line as "01-02 15:04 outcome [late]" in UTC.
func (r *rig) expect(number int, want ...string) {
	r.Helper()
	synctest.Wait()
	var got []string
	for _, f := range slices.Backward(must(r.History(number))) {
		line := f.DueAt.Time().UTC().Format("01-02 15:04 ") + string(f.Outcome)
		if f.Late && f.IssueID != 0 {
			line += " late"
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		r.Errorf("the history is\n%q, want\n%q", got, want)
	}
}

// said returns the posts that are on their way to the chat and hold the words.
func (r *rig) said(words string) (posts []*store.Post) {
	for id := core.PostID(1); ; id++ {
		p := must(r.Desk.Store.Post(id))
		if p == nil {
			return posts
		}
		if p.State == store.Pending && strings.Contains(p.Body, words) {
			posts = append(posts, p)
		}
	}
}

func (r *rig) expectSaid(times int, words string) []*store.Post {
	r.Helper()
	posts := r.said(words)
	if len(posts) != times {
		r.Fatalf("%q was said %d times, want %d", words, len(posts), times)
	}
	return posts
}

func (r *rig) expectIssues(n int) {
	r.Helper()
	db := r.Desk.Store
	if n > 0 && must(db.IssueNumbered("shop", n)) == nil || must(db.IssueNumbered("shop", n+1)) != nil {
		r.Errorf("there are not exactly %d issues", n)
	}
}

func (r *rig) refused(kind ErrorKind, words string) func(*Schedule, error) {
	return func(_ *Schedule, err error) {
		r.Helper()
		if e, ok := errors.AsType[*Error](err); !ok || e.Kind != kind || !strings.Contains(e.Text, words) {
			r.Errorf("got %#v, want kind %d with %q", err, kind, words)
		}
	}
}
