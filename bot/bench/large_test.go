package bench

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/adapters/web/api"
	"baton/bot/bottest"
	"baton/core"
)

// BenchmarkLarge compares 1M comments in 100k issues with 400 in 40.
func BenchmarkLarge(b *testing.B) {
	small, large := filled(b, 40), filled(b, 100_000)
	compare := func(what string, times int, measure func(h *bottest.Harness) time.Duration) {
		var ours, baseline samples
		for range times {
			baseline.add(measure(small))
			ours.add(measure(large))
		}
		row("1M comments: "+what, ours, "a nearly empty database", baseline, target{ratio: 1.5})
	}
	compare("start-up to connected", 21, timeToConnect)
	fmt.Printf("| 1M comments: a JSON export | %.0f MB at its peak | | a nearly empty database: %.0f MB | | constant |\n", exportPeak(b, large), exportPeak(b, small))

	for _, h := range []*bottest.Harness{small, large} {
		h.Agent("Backend").Runtime = core.AnyCommand
		h.Workspace = `isolation = "shared"` // or git's time would hide the database's
		h.StartBinary()
	}
	compare("message → reply", 101, func(h *bottest.Harness) time.Duration {
		rest()
		return timed(func() { chatDoor{h}.open("@Backend go").answered("Backend") })
	})
	time.Sleep(3 * time.Second) // the status messages' last edits
	for _, name := range []string{"issues", "usage", "schedule list"} {
		compare("`/baton "+name+"`", 51, func(h *bottest.Harness) time.Duration {
			return timed(func() {
				_, err := h.Chat.Command(h.Ines, h.Channel, name)
				h.Must(err)
			})
		})
	}
	for _, h := range []*bottest.Harness{small, large} {
		h.Stop()
		h.Workspace = ""
		h.StartBinary()
	}
	uploads := map[*bottest.Harness]string{small: exchangeFiles(small), large: exchangeFiles(large)}
	time.Sleep(2 * time.Second) // the spares
	const (
		shop, schedules = "/workspaces/shop", "/api/workspaces/shop/schedules"
		remark, daily   = ` {"body": "@Bakend starts nothing"}`, ` {"when": "weekdays 9:00", "agent": "Backend", "prompt": "sum up"}`
	)
	for _, call := range []string{
		"GET /", "GET /?status=open", "GET /?agent=QA", "GET /?agent=Designer", "GET /?q=checkout", "GET /?q=결제", "GET /?q=walrus",
		"GET /?q=checkout&agent=Designer", "GET /?q=checkout&status=waiting", "GET /?q=checkout+fails", "GET /?q=%22checkout+fails%22",
		"GET " + shop + "/issues/1", "GET " + shop + "/issues/2", "GET " + shop + "/issues/1/diff", "GET /runs/1", "GET /schedules", "GET /agents", "GET /usage", "GET /connections",
		"GET /api/issues", "GET /api/workspaces", "GET /api" + shop + "/schedules", "GET /api/runs/1/log", "GET /api" + shop + "/issues/1/diff",
		"GET " + shop + "/schedules/new", "GET /api/entries/c1", "GET /api" + shop + "/issues/1", "GET /api/runs/1", "GET /metrics", "GET /healthz",
		"POST /api" + shop + "/issues/3/comments/preview" + remark, "POST /api" + shop + "/issues/3/comments" + remark,
		"POST /api" + shop + "/issues/preview" + remark, "POST /api" + shop + "/issues" + remark,
		"POST /api" + shop + `/issues/3/actions {"control": "reset"}`, "GET " + shop + "/agents/Backend/check", "GET /assets/base.css",
		"POST " + schedules + `/preview {"when": "weekdays 9:00"}`, "POST " + schedules + daily, "GET " + schedules + "/1", "GET " + shop + "/schedules/1",
		"PATCH " + schedules + `/1 {"prompt": "sum up again"}`, "GET /api/attachments/1",
	} {
		words := strings.SplitN(call, " ", 3)
		compare("`"+words[0]+" "+words[1]+"`", 101, func(h *bottest.Harness) time.Duration { return request(h, call) })
	}
	compare("pausing and resuming a schedule", 101, func(h *bottest.Harness) time.Duration {
		return request(h, "POST "+schedules+"/1/pause {}") + request(h, "POST "+schedules+"/1/resume {}")
	})
	added := map[*bottest.Harness]int{small: 1, large: 1}
	compare("adding and removing a schedule", 101, func(h *bottest.Harness) time.Duration {
		added[h]++
		return request(h, "POST "+schedules+daily) + request(h, fmt.Sprint("DELETE ", schedules, "/", added[h]))
	})
	compare("fetching an agent's file", 101, func(h *bottest.Harness) time.Duration { return request(h, "GET "+uploads[h]) })
	for _, path := range []string{"", shop + "/issues/1", "/runs/1"} {
		compare("the first event of `/api"+path+"/events`", 101, func(h *bottest.Harness) time.Duration {
			dashboard := h.Dashboard()
			return timed(func() { h.Must(dashboard.Follow(b.Context(), path, func() (bool, error) { return true, nil })) })
		})
	}
	compare("running a schedule now", 31, func(h *bottest.Harness) time.Duration {
		time.Sleep(400 * time.Millisecond) // the other's run, and its next spare
		return request(h, "POST "+schedules+"/1/run {}")
	})
}

// request times a call that is written "METHOD PATH BODY".
func request(h *bottest.Harness, call string) time.Duration {
	method, rest, _ := strings.Cut(call, " ")
	path, body, _ := strings.Cut(rest, " ")
	dashboard := h.Dashboard()
	return timed(func() {
		if page := dashboard.Do(method, path, body); page.Status != http.StatusOK {
			h.T.Fatal(call, page)
		}
	})
}

// exchangeFiles sends a file to an agent, gets one back, and returns the address of that.
func exchangeFiles(h *bottest.Harness) string {
	h.Agent("Designer").Does(func(turn *bottest.Turn) {
		h.Must(os.WriteFile(filepath.Join(turn.OutDir, "cart.svg"), []byte("<svg/>"), 0o600))
		turn.Answer("Drawn.")
	})
	const issue = "/workspaces/shop/issues/7"
	dashboard := h.Dashboard()
	dashboard.Form("/api"+issue+"/comments", "@Designer draw this", core.File{Name: "sketch.txt", Data: []byte("a cart")})
	var path string
	h.Must(dashboard.Follow(h.T.Context(), issue, func() (bool, error) {
		thread, err := dashboard.Thread(h.T.Context(), issue, "")
		if at := slices.IndexFunc(thread.Entries, func(e api.Entry) bool { return e.Kind == api.Upload }); at >= 0 {
			path = thread.Entries[at].Files[0].Path
		}
		return path != "", err
	}))
	return "/api" + strings.TrimPrefix(path, "/api")
}

// filled makes one real issue of ten comments, and copies its rows. Issue 2 gets 5,000 comments more.
func filled(b *testing.B, issues int) *bottest.Harness {
	h := bottest.New(b, core.Slack)
	h.Roster = []string{"Backend", "QA", "Designer"}
	h.MakeRepository()
	h.Agent("QA").Does(func(turn *bottest.Turn) {
		turn.Step("echo fixed > cart.txt")
		h.Must(os.WriteFile(filepath.Join(turn.Dir, "cart.txt"), []byte("fixed\n"), 0o600))
		turn.Answer("QA is done.")
	})
	h.StartBinary()
	for n := range 5 {
		h.Dashboard().Say(min(n, 1), fmt.Sprintf("@QA the **checkout** fails at step %d: 결제 오류", n))
		h.Settle()
	}
	h.Stop()

	db, err := sql.Open("sqlite", h.Data().Database()+"?_pragma=synchronous(OFF)&_pragma=cache_size(-500000)")
	h.Must(err)
	defer db.Close()
	run := func(query string) {
		_, err := db.ExecContext(b.Context(), query)
		h.Must(err)
	}
	clone := func(table string, copies int, changes map[string]string) {
		var names string
		h.Must(db.QueryRowContext(b.Context(), "SELECT GROUP_CONCAT(name) FROM pragma_table_info(?)", table).Scan(&names))
		changes["id"] = "NULL"
		var columns []string
		for name := range strings.SplitSeq(names, ",") {
			columns = append(columns, cmp.Or(changes[name], name))
		}
		run(fmt.Sprintf(`WITH RECURSIVE copies (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n <= %d)
			INSERT INTO %s SELECT %s FROM copies CROSS JOIN %[2]s WHERE %[4]s = 1`,
			copies, table, strings.Join(columns, ", "), map[bool]string{true: "id", false: "issue_id"}[table == "issues"]))
	}
	run("UPDATE posts SET shown_revision = revision") // or each copy would wait for its edit
	clone("issues", issues-1, map[string]string{"number": "n", "thread": "n", "active_at": "active_at - n * 1000"})
	clone("comments", issues-1, map[string]string{"issue_id": "n", "message": "''"})
	clone("posts", issues-1, map[string]string{"issue_id": "n"})
	clone("runs", issues-1, map[string]string{"issue_id": "n", "status_id": "status_id + (n - 1) * 10"})
	clone("comments", 500, map[string]string{"issue_id": "2", "message": "''", "sent_at": "sent_at - n * 60000"})
	run("UPDATE issues SET status = 'waiting' WHERE id BETWEEN 4 AND 6") // a few, and among the oldest
	// Indexing in baton's small batches would take minutes.
	run(`INSERT INTO search (rowid, words, issue) SELECT id, REPLACE(body, '결제 오류', '결 제 오 류'), 'ǂ' || issue_id FROM comments;
		INSERT OR IGNORE INTO search_agents SELECT agent, issue_id FROM runs;
		UPDATE search_progress SET last_run = (SELECT MAX(id) FROM runs), last_comment = (SELECT MAX(id) FROM comments), edits_until = CAST(UNIXEPOCH('subsec') * 1000 AS INTEGER)`)
	return h
}
