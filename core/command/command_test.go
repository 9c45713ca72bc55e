package command

import (
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/secret"
	"baton/store"
	"baton/store/pgtest"
)

func TestReadLine(t *testing.T) {
	type given = map[string]string
	for _, tt := range []struct {
		line, name string
		want       given
	}{
		{" ", "help", nil},
		{"In “web shop” agents", "agents", given{"workspace": "web shop"}},
		{"Schedules", "schedule list", nil},
		{"in shop ISSUES open page 2", "issues", given{"workspace": "shop", "status": "open", "page": "2"}},
		{"schedule\u00a0Add  weekdays 9:00 @QA, one\n  two @Writer quiet", "schedule add", given{"when": "weekdays 9:00", "agent": "@QA", "prompt": "one\n  two @Writer quiet"}},
		{"schedule add “0 9 * * *”@QA go", "schedule add", given{"when": "“0 9 * * *”", "agent": "@QA", "prompt": "go"}},
		{"schedule add —quiet @daily --Skip-Missed @QA\ngo", "schedule add", given{"post": "quiet", "missed": "skip-missed", "when": "@daily", "agent": "@QA", "prompt": "go"}},
		{"schedule add `0 9 * * *` `@QA` go", "schedule add", given{"when": "`0 9 * * *`", "agent": "@QA", "prompt": "go"}},
		{"schedule edit 3 “@Writer”", "schedule edit", given{"schedule": "3", "agent": "@Writer"}},
		{"schedule edit #3 @weekly", "schedule edit", given{"schedule": "#3", "when": "@weekly"}},
		{"schedule edit 3 @Writer", "schedule edit", given{"schedule": "3", "agent": "@Writer"}},
		{"schedule edit 3 always-post", "schedule edit", given{"schedule": "3", "post": "always-post"}},
		{"schedule edit 3 prompt: ask @QA", "schedule edit", given{"schedule": "3", "prompt": "ask @QA"}},
		{"schedule pause 3 until monday 9:00", "schedule pause", given{"schedule": "3", "until": "until monday 9:00"}},
		{"schedule delete 3", "schedule remove", given{"schedule": "3"}},
	} {
		name, o := readLine(tt.line)
		got := given{}
		for _, option := range o {
			got[option.Name] = option.Value
		}
		if name != tt.name || !maps.Equal(got, tt.want) {
			t.Errorf("%q: got %q %q, want %q %q", tt.line, name, got, tt.name, tt.want)
		}
	}
}

// desk is someone at the commands, with a real store. They may use "shop" and "blog", but not "bank".
type desk struct {
	testing.TB
	*Commands
	from core.Origin
}

func newDesk(t testing.TB) *desk {
	open := func() (*store.Store, error) { return store.Open(filepath.Join(t.TempDir(), "baton.db")) }
	if url := pgtest.Database(t); url != "" {
		open = func() (*store.Store, error) { return store.Postgres{URL: url}.Open(t.Context()) }
	}
	db, err := open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	workspace := func(name, agent string, user core.UserID) *core.Workspace {
		return &core.Workspace{
			Name: name, Channels: []core.Channel{{Platform: core.Slack, ID: core.ChannelID(name)}}, Users: []core.UserID{user},
			Lead: agent, Agents: []*core.Agent{{Name: agent}}, DailyBudgetUSD: 4,
		}
	}
	team := &core.Team{Zone: time.UTC, Workspaces: []*core.Workspace{workspace("bank", "Teller", "U2"), workspace("shop", "QA", "U1"), workspace("blog", "Writer", "U1")}}
	return &desk{
		t, &Commands{Desk: &issue.Desk{Store: db, Team: func() *core.Team { return team }, Secrets: new(secret.Masker)}, Log: slog.Default()},
		core.Origin{Channel: team.Workspace("shop").Channels[0], Author: core.Author{ID: "U1", Name: "ines"}},
	}
}

func (d *desk) write(change func(*store.Tx)) {
	if err := d.Desk.Store.Write(func(tx *store.Tx) error { change(tx); return nil }); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) addIssue(tx *store.Tx, i store.Issue) core.IssueID {
	if err := tx.AddIssue(&i); err != nil {
		d.Fatal(err)
	}
	return i.ID
}

// holds checks that the reply has the words in that order, but none of those that start with "!".
func (d *desk) holds(reply core.Reply, words ...string) core.Reply {
	d.Helper()
	rest := reply.Text
	for _, word := range words {
		var ok bool
		if unwanted, not := strings.CutPrefix(word, "!"); not {
			ok = !strings.Contains(reply.Text, unwanted)
		} else {
			_, rest, ok = strings.Cut(rest, word)
		}
		if !ok {
			d.Fatalf("%q does not hold for:\n%s", word, reply.Text)
		}
	}
	return reply
}

func (d *desk) say(line string, words ...string) core.Reply {
	d.Helper()
	return d.holds(d.Command(d.Context(), core.Command{Origin: d.from, Line: core.Text{Body: line}}), words...)
}

func (d *desk) press(on core.Reply, label string, words ...string) core.Reply {
	d.Helper()
	for _, b := range slices.Concat(on.Rows...) {
		if b.Label == label {
			return d.holds(d.Press(d.Context(), core.Press{Origin: d.from, Action: b.Action}), words...)
		}
	}
	d.Fatalf("no button %q in %v", label, on.Rows)
	return core.Reply{}
}

func TestOnlyOnesOwnWorkspaces(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.say("in blog agents", "cannot use", "!Writer")
	d.from.Channel.ID = "bank"
	d.say("agents", "Only this workspace's users", "!Teller")
	if got := d.Complete(t.Context(), core.Command{Origin: d.from}, agentOption); got != nil {
		t.Errorf("an outsider is offered %v", got)
	}

	d.from.Channel.ID = "D1"
	d.say("agents", "belongs to no workspace")
	d.from.Direct = true
	d.say("agents", "QA", "!Teller")
	d.say("in Blog agents", "Writer")
	d.say("in bank agents", "cannot use", "`shop`, `blog`")
	d.say("schedule add @daily @QA test", "Schedule 1** of `shop`")
	d.say("schedule add @daily @writer post", "Schedule 1** of `blog`")
	d.say("schedule remove 1", "Say which")
	d.press(d.say("in blog schedule show 1"), "Remove", "`blog` is removed", "@daily @Writer post")
	d.say("schedule list", "QA: test")
}

func TestAListOfManySchedules(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for n := range 13 {
		d.say(fmt.Sprintf("schedule add weekdays 9:00 America/Argentina/Buenos_Aires @QA job%d %s", n+1, strings.Repeat("word ", 50)))
	}
	first := d.say("schedule list", "13 schedules", "page 1 of 3", "job1 ", "next ", "not run yet", "job6 ", "!job7")
	if len(first.Rows) > 5 || len(markdown.Split(first.Text, 1800)) > 1 {
		t.Errorf("a page is not one message: %d rows, %d bytes", len(first.Rows), len(first.Text))
	}
	second := d.press(first, "Next", "job7")
	if paused := d.press(second, "Pause 8", "ines paused it"); paused.Public || !paused.Replace {
		t.Errorf("a press is answered with %+v", paused)
	}
	d.say("schedule remove 13")
	d.press(second, "Next", "page 2 of 2")
	d.say("schedule list JOB12", "1 schedule ", "**12**")
	got := d.Complete(t.Context(), core.Command{Origin: d.from, Options: []core.Option{{Name: scheduleOption, Value: "job11"}}}, scheduleOption)
	if len(got) != 1 || got[0].Value != "11" {
		t.Errorf("suggested %v", got)
	}
}

func TestIssuesInOrder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.say("issues", "None yet")
	d.write(func(tx *store.Tx) {
		for n := range 10 {
			d.addIssue(tx, store.Issue{Workspace: "shop", Status: core.Open, Title: fmt.Sprint("task", n, ".")})
		}
		stuck := d.addIssue(tx, store.Issue{Workspace: "shop", Status: core.Waiting, Title: "*stuck*", LastAgent: "QA", Failed: true})
		d.addIssue(tx, store.Issue{Workspace: "shop", Status: core.Done, Title: "routine", Quiet: true})
		private := d.addIssue(tx, store.Issue{Workspace: "shop", Status: core.Open, Title: "private", Place: store.Place{Channel: "D2", Direct: true}})
		other := d.addIssue(tx, store.Issue{Workspace: "bank", Status: core.Open, Title: "vault"})
		for id, problem := range map[core.IssueID]string{stuck: "the thread is locked", private: "private", other: "vault"} {
			tx.AddPost(&store.Post{IssueID: id, State: store.Refused, Sender: "QA", Problem: problem, QueuedAt: store.At(time.Now())})
		}
	})
	overview := d.say("issues", "Waiting for a person", `#11 \*stuck\*`, "QA failed", "Could not be posted", "#11 QA's answer", "the thread is locked",
		"Open", "task9", "task5", "!task4", "!routine", "!private", "!vault")
	d.press(d.press(overview, "All open", "task2", "!task1"), "Next", "task1", "task0")
	d.say("issues closed", "no status")
}

func TestUnknownCostIsNeverZero(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.say("usage", "no runs", "!$0.00")
	day := func(ago int) string { return time.Now().UTC().AddDate(0, 0, -ago).Format(time.DateOnly) }
	d.write(func(tx *store.Tx) {
		tx.AddToTotal(store.Total{Workspace: "shop", Day: day(1), Agent: "Lint", Runs: 2, Unpriced: 2})
		tx.AddToTotal(store.Total{Workspace: "shop", Day: day(2), Agent: "QA", Runs: 3, Unpriced: 1, Failures: 1, CostUSD: 1.5, InputTokens: 1_250_000, OutputTokens: 42_000})
		tx.AddToTotal(store.Total{Workspace: "shop", Day: day(9), Agent: "Old", Runs: 1, CostUSD: 0.001})
	})
	d.say("usage", "5 runs, $1.50 + unknown for 3", "Lint · 2 runs, cost unknown", "QA · 3 runs, $1.50 + unknown for 1 · 1.2M tokens in, 42k out · 1 failed",
		day(1)+" · Lint", day(2)+" · QA", "$4.00 a day (today: no runs)", "!$0.00", "!Old")
	d.say("usage 30 days", "Old · 1 run, <$0.01")
	d.say("usage 0", "from 1 to 31")
}

// BenchmarkIssues has enough issues in its small case to fill the same reply.
func BenchmarkIssues(b *testing.B) {
	for _, n := range []int{100, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			d := newDesk(b)
			d.write(func(tx *store.Tx) {
				for i := range n {
					d.addIssue(tx, store.Issue{Workspace: "shop", Status: statuses[i%len(statuses)], Title: "task", ActiveAt: store.Time(i)})
				}
			})
			for b.Loop() {
				d.say("issues", "task")
			}
		})
	}
}
