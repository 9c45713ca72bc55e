package bot_test

import (
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"baton/adapters/web/api"
	"baton/bot/bottest"
	"baton/bot/bottest/chatsuite"
	"baton/bot/bottest/fakechat"
	"baton/core"
)

const (
	shop          = "/workspaces/shop"
	awkwardMarkup = `<script>x</script> <img src=x onerror=x> [a](javascript:x) ![b](http://elsewhere.example/b.png)`
)

func startDashboard(t *testing.T) (*bottest.Harness, bottest.Dashboard) {
	t.Parallel()
	h := bottest.New(t, core.Discord)
	h.Start()
	return h, h.Dashboard()
}

func decoded[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return v
}

func TestWebConforms(t *testing.T) {
	t.Parallel()
	chatsuite.Run(t, core.Discord, func(h *bottest.Harness) chatsuite.Window {
		h.Start()
		return webWindow{h, h.Dashboard()}
	})
}

// webWindow names a thread by its issue's path.
type webWindow struct {
	h *bottest.Harness
	d bottest.Dashboard
}

func (w webWindow) Open(text string, files ...core.File) core.Thread {
	var accepted api.Accepted
	w.h.Must(json.Unmarshal([]byte(w.d.Form("/api"+shop+"/issues", text, files...).Text), &accepted))
	return core.Thread{ID: core.ThreadID(accepted.Issue.Path)}
}

func (w webWindow) Reply(in core.Thread, text string) {
	w.d.Form("/api"+string(in.ID)+"/comments", text)
}

func (w webWindow) Press(in core.Thread, button core.Button) string {
	if err := w.d.Act(w.h.T.Context(), string(in.ID), api.Act{Action: button.Action}); err != nil {
		return err.Error()
	}
	return ""
}

func (w webWindow) Posts(in core.Thread) (posts []fakechat.Posted) {
	thread, err := w.d.Thread(w.h.T.Context(), string(in.ID), "")
	w.h.Must(err)
	for _, e := range thread.Entries {
		p := fakechat.Posted{Sender: e.Author, Buttons: e.Buttons}
		p.Text, err = w.d.Text(w.h.T.Context(), e)
		w.h.Must(err)
		var chain []string
		for _, r := range e.Runs {
			chain = append(chain, r.Agent+" "+strings.Replace(r.Words, "finished", "✓", 1))
		}
		if p.Text += strings.Join(chain, " → "); e.Kind == api.Upload {
			p.File = &core.File{Name: e.Files[0].Name, Data: []byte(w.d.Get(e.Files[0].Path))}
		}
		if e.Kind != string(core.ByPerson) {
			posts = append(posts, p)
		}
	}
	return posts
}

var routePattern = regexp.MustCompile(`(?m)^\t\t"(GET|POST|PATCH|DELETE) (.*?):\s`)

// TestWebIsLocked reads the routes from the source, so that no new one is left out.
func TestWebIsLocked(t *testing.T) {
	h, d := startDashboard(t)
	source, err := os.ReadFile("../adapters/web/server.go")
	h.Must(err)
	fill := strings.NewReplacer(`" + workspace`, shop, `" + issue`, shop+"/issues/1", `" + schedule`, shop+"/schedules/1",
		` + "`, "", `"`, "", "{$}", "", "{id}", "1", "{agent}", "QA", "{verb}", "run", "{name}", "base.css")
	routes := routePattern.FindAllStringSubmatch(string(source), -1)
	if len(routes) < 30 {
		t.Fatalf("found only %d routes", len(routes))
	}
	signedIn := d.Do(http.MethodGet, "/?token="+d.Token, "", "Authorization", "")
	holds(t, signedIn.Header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
	cookie, _, _ := strings.Cut(signedIn.Header.Get("Set-Cookie"), ";")
	lacks(t, cookie, d.Token)
	root := strings.TrimSuffix(signedIn.Header.Get("Location"), "/")
	holds(t, signedIn.Header.Get("Set-Cookie"), "Path="+root+";")
	holds(t, d.Do(http.MethodGet, root+"/", "", "Authorization", "", "Cookie", cookie).Text, "No issues yet")
	for _, path := range []string{"/", "/assets/none"} {
		lacks(t, d.Do(http.MethodGet, path, "", "Authorization", "", "Cookie", cookie, "Accept", "text/html").Text, root)
	}

	for _, route := range routes {
		method, path := route[1], fill.Replace(route[2])
		for _, try := range []struct {
			want    int
			headers []string
		}{
			{401, []string{"Authorization", ""}},
			{401, []string{"Authorization", "Bearer "}},
			{401, []string{"Authorization", "Bearer " + d.Token[1:]}},
			{401, []string{"Authorization", "", "Cookie", cookie}}, // without the secret path
			{403, []string{"Host", "elsewhere.example"}},
			{403, []string{"Origin", "http://elsewhere.example"}},
			{403, []string{"Authorization", "", "Cookie", cookie, "Sec-Fetch-Site", "same-site"}},
		} {
			if try.want == 401 && (path == "/healthz" || path == "/assets/base.css") {
				try.want = 200
			}
			page := d.Do(method, path, `{"body": "@QA go"}`, try.headers...)
			if page.Status != try.want || !strings.Contains(page.Header.Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%s %s with %q: %d, want %d", method, path, try.headers, page.Status, try.want)
			}
		}
		if page := d.Do(method, root+path, "", "Authorization", "", "Cookie", cookie+"0"); page.Status != http.StatusUnauthorized {
			t.Errorf("%s %s with the secret path alone: %d", method, path, page.Status)
		}
	}
	h.ExpectRuns()
}

func TestWebTokenStaysSecret(t *testing.T) {
	h, d := startDashboard(t)
	d.Say(0, "@QA the link is /?token="+d.Token)
	turn := h.Agent("QA").Next()
	h.Settle()
	lacks(t, turn.Prompt+strings.Join(turn.Env, "\n")+h.Logs()+d.Get("/")+d.Get(shop+"/issues/1"), d.Token)
	h.Stop()
	h.Start()
	if h.Dashboard().Token != d.Token {
		t.Error("a restart signed everyone out")
	}
}

func TestWebMarkupStaysText(t *testing.T) {
	h, d := startDashboard(t)
	h.Agent("QA").Does(func(turn *bottest.Turn) { turn.Step(awkwardMarkup); turn.Answer(awkwardMarkup) })
	_, err := d.Submit(t.Context(), "shop", 0, "", api.Message{Body: "@QA " + awkwardMarkup, Author: awkwardMarkup})
	h.Must(err)
	h.Say("@Lead " + awkwardMarkup)
	d.Do(http.MethodPost, "/api"+shop+"/schedules", fmt.Sprintf(`{"when": "daily 9:00", "agent": "QA", "prompt": %q}`, awkwardMarkup))
	h.Settle()
	for _, path := range []string{"/", "/?q=" + url.QueryEscape("<script>x"), shop + "/issues/1", shop + "/issues/2", "/runs/1", "/schedules", shop + "/schedules/1"} {
		page := d.Get(path)
		holds(t, page, html.EscapeString("<script>x"))
		lacks(t, page, "<script>", "<img src=x", `href="javascript`, `src="http`)
	}
	d.Form("/api"+shop+"/issues/1/comments", "", core.File{Name: "page.svg", Data: []byte(awkwardMarkup)})
	file := d.Do(http.MethodGet, "/api/attachments/1", "")
	holds(t, file.Header.Get("Content-Type")+file.Header.Get("Content-Disposition")+file.Text, "octet-stream", "attachment", awkwardMarkup)
}

func TestWebOpensAndJoinsChatThreads(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		d, alert := h.Dashboard(), api.Message{Body: "@QA the build is red", Author: "CI", Channel: h.Channel}
		first, err := d.Submit(t.Context(), "SHOP", 0, "build-7", alert)
		h.Must(err)
		h.Settle()
		h.Stop()
		h.Start()
		d = h.Dashboard()
		if again, err := d.Submit(t.Context(), "shop", 0, "build-7", alert); err != nil || !again.Repeated || again.Entry.ID != first.Entry.ID {
			t.Errorf("a repeat gave %+v, %v", again, err)
		}
		opened := h.Chat.Opened(h.Channel)
		if len(opened) != 1 {
			t.Fatalf("opened %v", opened)
		}
		thread := h.Follow(fakechat.Sent{Thread: opened[0]})
		thread.Expect("baton", "CI", "the build is red")
		thread.Expect("QA", "QA is done.")
		d.Form("/api"+shop+"/issues/1/comments", "@Writer note it", core.File{Name: "메모.txt", Data: []byte("a note")}, core.File{Name: "..", Data: []byte("odd")})
		thread.Expect("baton", "note it")
		holds(t, string(thread.File("메모.txt").Data)+string(thread.File("file").Data), "a noteodd")
		thread.Expect("Writer", "Writer is done.")
		thread.Say("thanks from the chat")
		h.ExpectRuns("QA", "Writer")
		holds(t, d.Get(shop+"/issues/1"), "Open in ", "the build is red", "QA is done.", "note it", "thanks from the chat")
	})
}

func TestWebRefusesClearly(t *testing.T) {
	h, d := startDashboard(t)
	issues := "/api" + shop + "/issues"
	d.Do(http.MethodPost, issues, "\ufeff"+`{"body": "@QA go"}`, "Idempotency-Key", "k")
	h.Settle()
	for _, tt := range []struct {
		path, body, key string
		status          int
		words           string
	}{
		{issues, `{"body": " "}`, "", 400, "empty"},
		{issues, `{"text": "go"}`, "", 400, "text"},
		{issues, `{"body": "go", "channel": "C1"}`, "", 400, "not among the channels"},
		{issues, `{"body": "@baton stop"}`, "", 400, "no issue here yet"},
		{issues, `{"body": "@QA other"}`, "k", 409, "another request"},
		{issues, fmt.Sprintf(`{"body": "@QA go", "channel": %q}`, h.Channel), "k", 409, "another request"},
		{issues, `{"body": "@QA one"} {"body": "@QA two"}`, "", 400, "more follows"},
		{issues, `{"body": "` + strings.Repeat("x", core.MaxMessageBytes+1) + `"}`, "", 413, "1 MB"},
		{issues + "/9/comments", `{"body": "go"}`, "", 404, "no issue"},
		{issues + "/0/comments", `{"body": "go"}`, "", 404, "no issue"},
		{issues + "/1/actions", `{"control": "stop"}`, "", 409, "Nothing is running"},
		{issues + "/1/actions", `{"action": "retry:2:1:"}`, "", 400, "this issue's buttons"},
		{"/api/workspaces/shoe/issues", `{"body": "go"}`, "", 404, "has shop"},
		{"/api" + shop + "/schedules", `{"when": "sometimes", "agent": "QA", "prompt": "go"}`, "", 400, "sometimes"},
	} {
		page := d.Do(http.MethodPost, tt.path, tt.body, "Idempotency-Key", tt.key)
		if text := decoded[api.Error](t, page.Text).Text; page.Status != tt.status || !strings.Contains(text, tt.words) {
			t.Errorf("%s %.50s: %d %q, want %d with %q", tt.path, tt.body, page.Status, text, tt.status, tt.words)
		}
	}
	holds(t, d.Form(issues, "go", core.File{Name: "big", Data: make([]byte, core.MaxAttachmentBytes+1)}).Text, "over the limit of 50 MB")
	if left, _ := os.ReadDir(h.Data().Uploads(0) + "/web"); len(left) > 0 {
		t.Errorf("a refused file is kept: %v", left)
	}
	h.ExpectRuns("QA")
}

func TestWebScheduleCalls(t *testing.T) {
	h, d := startDashboard(t)
	const all, first = "/api" + shop + "/schedules", "/api" + shop + "/schedules/1"
	add := fmt.Sprintf(`{"when": "daily 9:00", "agent": "qa", "prompt": "check", "channel": %q}`, h.Channel)
	for _, tt := range []struct{ method, path, body, want string }{
		{"POST", all + "/preview", `{"when": "weekdays 9:00"}`, "every weekday at 09:00"},
		{"POST", all, add, `"platform":"discord"`},
		{"POST", all, add, `"number":1`},
		{"PATCH", first, `{"channel": "C9"}`, `"error"`},
		{"PATCH", first, `{"channel": ""}`, `"prompt":"check","platform":"web"`},
		{"POST", first + "/pause", "", `"state":"paused"`},
		{"POST", first + "/resume", "", `"state":"active"`},
		{"POST", first + "/run", "", `"issue":1`},
		{"GET", first, "", `"manual":true`},
		{"DELETE", first, "", `"number":1`},
		{"GET", all, "", `"schedules":[]`},
	} {
		holds(t, d.Do(tt.method, tt.path, tt.body).Text, tt.want)
	}
	h.ExpectRuns("QA")
}

func TestWebSearch(t *testing.T) {
	h, d := startDashboard(t)
	expect := func(query string, want ...int) {
		t.Helper()
		var got []int
		for _, i := range decoded[api.Issues](t, d.Get("/api/issues?q="+url.QueryEscape(query))).Issues {
			got = append(got, i.Number)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q found %v, want %v", query, got, want)
		}
	}
	d.Say(0, "@QA 회원가입에서 오류가 나요: sign-up tests fail at the Café, हिन्दी")
	for _, query := range []string{"가입", "오류 회원", "\u1100\u1161\u110b\u1175\u11b8", "SIGN-UP", "test", "cafe", `"tests fail"`, "test*", "हिन्दी", "#1"} {
		expect(query, 1)
	}
	for _, query := range []string{"입가", "가입 결제", `"fail tests"`, `"`, "*", "NEAR(", "a:b OR", "\x00", "#2"} {
		expect(query)
	}
	d.Say(1, strings.Repeat("filler ", 80)+"two zebras threw a NullPointerException in PR #77")
	for _, query := range []string{"NullPointer", "pointer", "nullpointerexception", "#77", "zebra", "exceptions zebras"} {
		if found := decoded[api.Issues](t, d.Get("/api/issues?q="+url.QueryEscape(query))).Issues; len(found) != 1 || !strings.Contains(found[0].Match.Excerpt, "NullPointerException") {
			t.Errorf("%q found %+v", query, found)
		}
	}
	expect(strings.Repeat("가", 150))
	comment := h.Say("@QA hello").Say("the walrus")
	h.Settle()
	expect("walrus", 2)
	h.Chat.Edit(comment, "the penguin")
	h.Heard()
	expect("walrus")
	expect("penguin", 2)
	holds(t, indexBytes(h), "enguin")
	h.Chat.Delete(comment)
	h.Heard()
	lacks(t, indexBytes(h), "alru", "enguin") // a word is stored without the letters that it shares with the one before
	expect("penguin")
}

func indexBytes(h *bottest.Harness) (stored string) {
	driver, source, query := "sqlite", h.Data().Database(), `SELECT GROUP_CONCAT(HEX(b), '') FROM
		(SELECT block AS b FROM search_data UNION ALL SELECT term FROM search_idx UNION ALL SELECT c0 FROM search_content)`
	if h.Database != "" {
		driver, source, query = "pgx", h.Database, "SELECT encode(convert_to(string_agg(words::TEXT, ''), 'UTF8'), 'hex') FROM search"
	}
	db, err := sql.Open(driver, source)
	h.Must(err)
	defer db.Close()
	h.Must(db.QueryRowContext(h.T.Context(), query).Scan(&stored))
	raw, err := hex.DecodeString(stored)
	h.Must(err)
	return string(raw)
}

func TestWebPagesLoseNothing(t *testing.T) {
	h, d := startDashboard(t)
	h.Agent("QA").Does(func(turn *bottest.Turn) { turn.Ask("make") })
	d.Say(0, "@QA wait")
	h.Agent("QA").Next()
	var want []string
	for n := range 35 {
		d.Say(0, "@Bakend not a call")
		for _, text := range []string{fmt.Sprint("note ", n), fmt.Sprint("@Bakend ", n)} {
			d.Say(2, text)
			want = append(want, text)
		}
		want = append(want, api.Notice)
	}
	bottest.Await(t, "the question", func() bool { return strings.Contains(d.Get("/api/issues?status=waiting"), "wait\"") })

	var numbers []int
	for cursor, more := "", true; more; more = cursor != "" {
		page := decoded[api.Issues](t, d.Get("/api/issues?cursor="+cursor))
		for _, i := range page.Issues {
			numbers = append(numbers, i.Number)
		}
		cursor = page.Next
	}
	if len(slices.Compact(slices.Sorted(slices.Values(numbers)))) != 36 || len(numbers) != 36 || numbers[0] != 1 {
		t.Errorf("the list is %v; want each of 36 once, and first the one that waits", numbers)
	}
	if called := decoded[api.Issues](t, d.Get("/api/issues?agent=qa")).Issues; len(called) != 1 {
		t.Errorf("QA's issues are %v", called)
	}

	var got []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := decoded[api.Thread](t, d.Get("/api"+shop+"/issues/2?cursor="+cursor))
		var bodies []string
		for _, e := range page.Entries {
			if e.Kind == api.Notice {
				e.Body = e.Kind
			}
			bodies = append(bodies, e.Body)
		}
		got, cursor = append(bodies, got...), page.Next
	}
	// What falls into one millisecond has no order between a comment and a notice.
	if got = got[2:]; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the thread is %q", got)
	}
	hit := decoded[api.Issues](t, d.Get(`/api/issues?q=%22note+3%22`)).Issues[0]
	if called := decoded[api.Issues](t, d.Get("/api/issues?agent=QA")).Issues; len(called) != 1 {
		t.Errorf("once indexed, QA's issues are %v", called)
	}
	holds(t, d.Get(hit.Path+"?at="+hit.Match.Entry), "note 3<", "Go to the latest")
}

func TestWebStalledClientHoldsNothingUp(t *testing.T) {
	h, d := startDashboard(t)
	h.Agent("QA").Replies(strings.Repeat("long ", 1<<20), "short")
	d.Say(0, "@QA go")
	h.Settle()
	for _, path := range []string{"/api/events", "/api" + shop + "/issues/1/events", "/api/entries/c2"} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(d.Base, "http://"))
		h.Must(err)
		defer conn.Close()
		fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", path, d.Token)
		_, err = conn.Read(make([]byte, 1)) // and no more
		h.Must(err)
	}
	d.Say(1, "@QA again")
	h.ExpectRuns("QA", "QA")
	h.Stop()
}

func TestWebHealthAndMetrics(t *testing.T) {
	h, d := startDashboard(t)
	h.Agent("QA").Does(bottest.Wait)
	d.Say(0, "@QA go")
	turn := h.Agent("QA").Next()
	holds(t, d.Get("/healthz")+d.Get("/metrics"), "ok", "baton_runs_running 1", `baton_connected{platform="discord"} 1`)
	turn.Answer("Done.")
	h.Settle()
	d.Get("/metrics")
	holds(t, d.Get("/metrics"), `baton_run_wait_seconds_count{workspace="shop",agent="QA"} 1`, `baton_runs_total{workspace="shop",agent="QA",outcome="succeeded"} 1`)
	h.Chat.RevokeToken()
	h.Chat.DropSockets()
	bottest.Await(t, "baton to be unhealthy", func() bool { return d.Do(http.MethodGet, "/healthz", "").Status == http.StatusServiceUnavailable })
	holds(t, d.Get("/connections"), "Discord", "not connected")
}
