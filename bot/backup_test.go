package bot_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"baton/bot/bottest"
	"baton/core"
)

type exportedIssue struct {
	Number   int
	Comments []struct {
		Author, Text string
		Files        []string
	}
	Runs []struct{ Agent, State string }
}

func (a *account) export(args ...string) (issues []exportedIssue) {
	a.t.Helper()
	a.must(json.Unmarshal([]byte(a.run(append([]string{"export", "--format", "JSON"}, args...)...)), &issues))
	return issues
}

func TestBackupUnderLoadAndRestoreElsewhere(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Discord)
	old := accountOf(h)
	old.write("roles/backend.md", "Mind the cart.")
	old.write(".env", strings.Join(h.Chat.Env(), "\n"))
	h.Roster = []string{"Backend", "QA"}
	h.Agent("Backend").Settings = "instructions_file = 'roles/backend.md'"
	h.Agent("Backend").Does(func(turn *bottest.Turn) {
		_ = os.WriteFile(filepath.Join(turn.Dir, "cart.txt"), []byte("fixed"), 0o600)
		turn.Answer("Fixed.")
	}, bottest.Wait)
	h.MakeRepository()
	h.Start()
	th := h.Say("@Backend fix the cart", core.File{Name: "trace.log", Data: []byte("the trace")})
	th.Expect("Backend", "Fixed.")
	h.Agent("Backend").Next()

	// Each note is stored before the next is written, so the notes in a backup have no gap.
	busy := h.Say("@QA watch this")
	busy.Expect("QA")
	var load sync.WaitGroup
	quiet := make(chan struct{})
	load.Go(func() {
		for n := 0; ; n++ {
			select {
			case <-quiet:
				return
			default:
				busy.Say(fmt.Sprint("note ", n))
				h.Heard()
			}
		}
	})
	calm := sync.OnceFunc(func() { close(quiet); load.Wait() })
	defer calm()
	var before []exportedIssue
	bottest.Await(t, "some load", func() bool { before = old.export(); return len(before[1].Comments) > 5 })
	backup := strings.TrimSpace(old.run("backup", t.TempDir()))
	holds(t, old.refused("restore", "--replace", backup), "stop it before you restore")
	calm()
	h.Stop()
	h.Must(os.RemoveAll(h.Root))

	a := newAccount(t)
	holds(t, a.run("restore", backup), "config.toml", ".env", "roles/backend.md", "data")
	a.hasMode(".env", 0o600)
	a.hasMode("data", 0o700)
	after := a.export()
	if fmt.Sprint(after[0]) != fmt.Sprint(before[0]) || len(after[1].Comments) < len(before[1].Comments) {
		t.Fatalf("restored %v, want at least %v", after, before)
	}
	for n, note := range after[1].Comments[2:] {
		if note.Text != fmt.Sprint("note ", n) {
			t.Fatalf("note %d is %q", n, note.Text)
		}
	}

	h.LoseConversations()
	a.serve("msg=connected platform=discord")
	th.Say("@Backend once more")
	turn := h.Agent("Backend").Next()
	holds(t, turn.Prompt, "Mind the cart.", "fix the cart", "Fixed.", "once more")
	attachment := regexp.MustCompile(`>(/.*/trace\.log)<`).FindStringSubmatch(turn.Prompt)
	trace, _ := os.ReadFile(attachment[1])
	work, _ := os.ReadFile(filepath.Join(turn.Dir, "cart.txt"))
	if string(trace) != "the trace" || string(work) != "fixed" {
		t.Errorf("the attachment reads %q, and the work on the branch %q", trace, work)
	}
	turn.Answer("Again.")
	th.Expect("Backend", "Again.")
	if answers := th.From("Backend"); len(answers) != 2 {
		t.Errorf("Backend said %q", answers)
	}
}

func TestRestoreLosesNothing(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.configure("")
	a.write(".env", "MINE=1")
	a.serve(running)()
	a.seed(1, 2)
	a.write("data/files/shop/1/in/1/old.txt", "old")
	a.write("piped.tar.gz", a.run("backup", "--no-secrets", "-"))
	a.run("backup", "saved.tar.gz")
	a.hasMode("saved.tar.gz", 0o600)
	holds(t, a.refused("backup", "saved.tar.gz"), "exists")
	holds(t, a.refused("backup", "no/such.tar.gz"), "cannot write in the folder no")
	a.write("copy.db", a.read("data/baton.db"))

	whole := a.read("saved.tar.gz")
	a.write("cut.tar.gz", whole[:len(whole)-4])
	a.write("text.db", "no database")
	for _, bad := range []string{"cut.tar.gz", "config.toml", "text.db"} {
		holds(t, a.refused("restore", "--replace", bad), bad, "use another")
	}
	for _, noFile := range []string{"-", "/dev/stdin", "data"} {
		holds(t, a.refused("restore", noFile), "save the backup as a file")
	}
	holds(t, a.refused("restore", "saved.tar.gz"), "has a database already", "--replace")

	for _, backup := range []string{"copy.db", "saved.tar.gz"} {
		a.sql("UPDATE comments SET body = 'later'")
		newer := []string{"files/shop/2/in/2/new.txt", "uploads/7/report.pdf", "worktrees/shop/held/2.json"}
		for _, name := range newer {
			a.write("data/"+name, "new")
		}
		_, aside, _ := strings.Cut(strings.TrimSpace(a.run("restore", "--replace", backup)), "is now in ")
		holds(t, a.run("export", "--data-dir", aside), "later")
		lacks(t, a.run("export"), "later")
		if a.read("data/files/shop/1/in/1/old.txt") != "old" || slices.ContainsFunc(newer, func(name string) bool { return a.has("data/" + name) }) {
			t.Errorf("after %s, the files are not those of its issues", backup)
		}
	}

	b := newAccount(t)
	b.run("restore", a.path("piped.tar.gz"))
	if len(b.export()) != 1 || b.has(".env") {
		t.Error("--no-secrets did not leave out just the .env")
	}
}

// seed gives the workspace "shop" finished issues with so many comments each.
func (a *account) seed(issues, comments int) {
	a.sql(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %[1]d)
		INSERT INTO issues (id, workspace, number, title, status, platform, channel, thread, direct, schedule_id, quiet, last_agent,
			failed, seq, cost_usd, needs_history, needs_files, needs_drafts, errands, opened_at, active_at)
		SELECT i, 'shop', i, 'Fix the cart', 'done', 'slack', 'C1', i, 0, 0, 0, 'QA', 0, %[2]d, 0, 0, 0, 0, 0, 1700000000000, 1700000000000 FROM n;
		WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %[1]d * %[2]d)
		INSERT INTO comments (issue_id, seq, platform, channel, message, run_id, kind, author_id, author, sent_at, edited_at,
			deleted, has_files, dialect, size, body)
		SELECT i / %[2]d + 1, i %% %[2]d + 1, 'slack', 'C1', i, 0, 'person', 'U1', 'ines', 1700000000000 + i, 0, 0, 0, 'slack', 40,
			'The total is wrong in the cart, step ' || i FROM n`, issues, comments))
}

func TestExport(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.configure("")
	a.serve(running)()
	if len(a.export()) != 0 {
		t.Error("an empty database has issues")
	}
	a.seed(450, 3)
	const text = "```\n# \"작가\" <b>"
	a.sql("UPDATE issues SET title = '*a* <b>' WHERE number = 2; UPDATE comments SET deleted = 1 WHERE id = 6;" +
		"UPDATE comments SET body = '" + text + "' WHERE id = 4")

	if all := a.export(); len(all) != 450 || all[449].Number != 450 || all[1].Comments[0].Text != text || len(all[1].Comments) != 2 {
		t.Errorf("%d issues, and the second is %v", len(all), all[1])
	}
	want := "# shop #2: \\*a\\* \\<b>\n\ndone · slack · opened 2023-11-14 22:13 UTC\n\n" +
		"## ines (person), 2023-11-14 22:13 UTC\n\n> ```\n> # \"작가\" <b>\n\n" +
		"## ines (person), 2023-11-14 22:13 UTC\n\n> The total is wrong in the cart, step 4\n\n"
	if got := a.run("export", "#2", "--workspace", "Shop"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	holds(t, a.refused("export", "2", "451"), "no issue #451")
	holds(t, a.refused("export", "-w", "shpo"), `"shpo"`, "shop")
	holds(t, a.refused("export", "out.md"), "not an issue's number")

	a.write("config.toml", "broken")
	holds(t, a.refused("export"), "config.toml:1", "--data-dir")
	if len(a.export("--data-dir", "data", "7", "300")) != 2 {
		t.Error("a broken config keeps the data in")
	}
}
