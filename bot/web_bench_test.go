package bot_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/core"
)

// BenchmarkDashboard compares each page and call on 1M comments in 100k issues
// with the same on 400 in 40. In both, issue 2 has 5,000 comments more.
func BenchmarkDashboard(b *testing.B) {
	small, large := filledDashboard(b, 40), filledDashboard(b, 100_000)
	for _, call := range []string{
		"GET /", "GET /?status=open", "GET /?agent=QA", "GET /?agent=Designer", "GET /?q=checkout", "GET /?q=결제", "GET /?q=walrus",
		"GET " + shop + "/issues/1", "GET " + shop + "/issues/2", "GET /runs/1", "GET /schedules", "GET /agents", "GET /usage", "GET /connections",
		"GET /api/issues", "GET /api" + shop + "/issues/1", "GET /api/runs/1", "GET /metrics", "GET /healthz",
		"POST /api" + shop + "/issues/3/comments/preview", "POST /api" + shop + "/issues/3/comments", "POST /api" + shop + "/issues",
	} {
		method, path, _ := strings.Cut(call, " ")
		body := map[string]string{http.MethodPost: `{"body": "@Bakend starts nothing"}`}[method]
		b.Run(call, func(b *testing.B) {
			var took [2][]time.Duration
			for b.Loop() {
				for n, d := range []bottest.Dashboard{small, large} {
					began := time.Now()
					if page := d.Do(method, path, body); page.Status != http.StatusOK {
						b.Fatal(page)
					}
					took[n] = append(took[n], time.Since(began))
				}
			}
			median := func(n int) float64 { return slices.Sorted(slices.Values(took[n]))[len(took[n])/2].Seconds() * 1000 }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(1), "ms")
			b.ReportMetric(median(1)/median(0), "ratio")
		})
	}
}

// filledDashboard makes one real issue of ten comments, and copies its rows.
func filledDashboard(b *testing.B, issues int) bottest.Dashboard {
	h := bottest.New(b, core.Discord)
	h.Start()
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
	// Indexing in baton's small batches would take minutes.
	run(`INSERT INTO search (rowid, words) SELECT id, REPLACE(body, '결제 오류', '결 제 오 류') FROM comments;
		INSERT OR IGNORE INTO search_agents SELECT agent, issue_id FROM runs;
		UPDATE search_progress SET last_run = (SELECT MAX(id) FROM runs), last_comment = (SELECT MAX(id) FROM comments), edits_until = CAST(UNIXEPOCH('subsec') * 1000 AS INTEGER)`)
	h.Start()
	return h.Dashboard()
}
