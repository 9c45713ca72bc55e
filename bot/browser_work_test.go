//go:build integration

package bot_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"baton/bot/bottest"
	"baton/bot/bottest/standin/cue"
	"baton/core"
	"baton/store"
)

const fix = "The address pattern refused hyphens before the `@`. Fixed, with a test:\n\n" +
	"```go\n// Hyphens are allowed in the local part.\nvar address = regexp.MustCompile(`^[\\w.+-]+@[\\w.-]+$`)\n```\n\n@QA please run the sign-up suite"

func TestIntegrationBrowserChain(t *testing.T) {
	h := bottest.New(t, core.Discord)
	h.Roster = []string{"Lead", "Backend", "QA", "Writer"}
	h.Agent("Lead").Settings = `instructions = "Plan the work and hand it out."`
	h.Extra = "[[workspaces.agents]]\nname = \"Lint\"\nruntime = \"command\"\ncommand = [\"./lint\"]\n"
	h.MakeRepository()
	h.Agent("Backend").Does(bottest.Wait)
	h.Agent("QA").Does(bottest.Wait)
	h.Start()
	d := h.Dashboard()
	b := signIn(t, d)

	thread := h.Say("@Backend sign-up fails for ops-admin@qa.example")
	b.click("sign-up fails") // the list is live
	b.sees(".at.call", "@Backend")
	b.until("window.notReloaded = true")
	turn := h.Agent("Backend").Next()
	h.Must(os.WriteFile(filepath.Join(turn.Dir, "README.md"), []byte("shop\n\nAddresses may hold hyphens.\n"), 0o600))
	turn.End(cue.End{Answer: []byte(fix), CostUSD: 0.21})
	b.sees(".agent .hljs-keyword", "var")
	b.sees(".changes", "1 file changed")

	turn = h.Agent("QA").Next()
	go func() { // an answer comes through the browser
		if turn.Ask("npm run test:e2e -- sign-up") {
			turn.Step("npm run test:e2e")
		}
	}()
	b.sees(".run.running", "waits for approval")
	b.types("textarea", "a draft")
	b.looks("approval")
	b.click("Allow")
	b.sees(".run.running", "npm run test:e2e")
	b.until(`window.notReloaded && document.querySelector("textarea").value === "a draft"`)

	b.click("working")
	b.sees(".log", "npm run test:e2e")
	turn.Step("npm run lint")
	b.sees(".log", "npm run lint")
	b.looks("log")
	b.click("#1")
	b.click("Stop")
	b.sees(".notice", "QA was stopped")
	b.click("Retry")
	h.Agent("QA").Next().End(cue.End{Answer: []byte("| Suite | Passed | Failed |\n|---|--:|--:|\n| sign-up | 31 | 0 |\n| login | 12 | 0 |"), CostUSD: 0.1})
	b.sees(".agent td", "31")

	b.until(`document.querySelector("textarea").select() ?? true`)
	b.types("textarea", "@Wr"+kb.Tab+"note it in the changelog")
	b.sees("#verdict", "Calls Writer")
	b.click("Send")
	thread.Expect("baton", "note it in the changelog")
	b.sees(".agent", "Writer is done.")
	b.looks("issue")
	b.click("Diff")
	b.sees(".lines .added", "hyphens")
	b.looks("diff")

	h.Agent("Backend").Does(bottest.Wait)
	h.Say("@Backend 결제 오류가 납니다, 로그를 봐 주세요")
	h.Say("@Lint check the checkout page").Becomes(core.Waiting)
	d.Say(0, "@Lead plan the spring release")
	closed := h.Say("@QA try the gift cards")
	turn = h.Agent("QA").Next()
	closed.Shows("QA")
	h.Chat.CloseThread(closed.Thread)
	turn.Answer("They work.")
	h.Must(h.DB().Write(func(tx *store.Tx) error {
		for day := 1; day < 28; day++ {
			for n, agent := range h.Roster {
				runs := (day*7 + n*3) % 5
				tx.AddToTotal(store.Total{
					Workspace: "shop", Day: time.Now().UTC().AddDate(0, 0, -day).Format(time.DateOnly), Agent: agent,
					Runs: runs, Failures: runs / 4 * (day % 2), CostUSD: 0.17 * float64(runs), InputTokens: 9100 * int64(runs), OutputTokens: 700 * int64(runs),
				})
			}
		}
		return nil
	}))
	for _, page := range []struct{ name, path, selector, words string }{
		{"connections", "/connections", "#undelivered .row", "shop #5"},
		{"issues", "/", ".row:first-child", "waiting"},
		{"search", "/?q=오류", ".excerpt", "결제 오류가"},
		{"failure", "/workspaces/shop/issues/3", ".notice", "Install it"},
		{"agents", "/agents", ".member:last-child", "not ready"},
		{"usage", "/usage", "tbody", "Backend"},
	} {
		b.do(chromedp.Navigate(d.Base + page.path))
		b.sees(page.selector, page.words)
		b.looks(page.name)
	}
}

func TestIntegrationBrowserSchedule(t *testing.T) {
	h := bottest.New(t, core.Discord)
	h.Start()
	b := signIn(t, h.Dashboard())
	b.click("Schedules")
	b.click("Add a schedule")
	b.types("[name=when]", "weekdays 9:00")
	b.sees("#plan", "Next: ")
	b.types("[name=prompt]", "Run the smoke tests and report")
	b.looks("new-schedule")
	b.types("[name=when]", kb.Enter)
	b.click("Run now")
	b.sees("#history", "succeeded")
	b.looks("schedule")
	b.click("Pause")
	b.sees(".state", "paused")
	b.types("[name=prompt]", "!")
	b.click("Save")
	b.sees(".row", "!")
	b.looks("schedules")
	b.click("smoke tests")
	b.click("Issue #1")
	b.sees(".agent", "Lead is done.")
}

func TestIntegrationBrowserFilesAndMarkup(t *testing.T) {
	h := bottest.New(t, core.Discord)
	h.Agent("Lead").Replies(awkwardMarkup)
	h.Start()
	b := signIn(t, h.Dashboard())
	path := filepath.Join(t.TempDir(), "메모.txt")
	h.Must(os.WriteFile(path, []byte("a note"), 0o600))
	b.do(chromedp.SetUploadFiles("[type=file]", []string{path}))
	b.types("textarea", "<b>read</b> this")
	b.click("Send")
	b.sees("h1", "<b>read</b> this")
	b.sees(".file", "메모.txt")
	b.sees(".agent", "<script>")
	b.until(`!document.querySelector("#thread :is(script, img, [onerror], [href^=javascript])")`)
	holds(t, h.Agent("Lead").Next().Prompt, `<attachment name="메모.txt">`)
}

func TestIntegrationBrowserOfferContinueAndRetry(t *testing.T) {
	h := bottest.New(t, core.Slack)
	h.Workspace = `handoff = "ask"`
	h.Agent("Backend").Replies("@QA check")
	h.Agent("QA").Does(failWith(401), bottest.Answer("Done. **@Writer** may look."))
	h.StartBinary()
	b := signIn(t, h.Dashboard())
	b.tabTo("body")
	b.press("@Bakend add the endpoint")
	b.sees("#verdict", "offers Backend")
	b.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	b.until(`document.querySelector("#thread") && (window.notReloaded = true)`)

	var ran []string
	for _, tt := range []struct{ button, key, starts string }{
		{"Call Backend", kb.Enter, "Backend"}, {"Continue", " ", "QA"}, {"Retry", kb.Enter, "QA"}, {"Call Writer", "", "Writer"},
	} {
		b.sees("#thread button", tt.button)
		h.ExpectRuns(ran...)
		b.until(`!document.querySelector(".run.running")`) // the page has come to rest too
		if b.tabTo(tt.button); tt.key == "" {
			b.do(chromedp.Click("button:focus"))
		}
		b.press(tt.key)
		h.Agent(tt.starts).Next()
		ran = append(ran, tt.starts)
	}
	b.sees(".agent", "Writer is done.")
	b.until(`window.notReloaded && document.querySelector("#toast").hidden && !document.querySelector("#thread .primary")`)
	b.click("Call Backend")
	b.sees("#toast", "Backend has been called for that message already.")
	h.ExpectRuns(ran...)
}

func TestIntegrationBrowserHoldsStill(t *testing.T) {
	h, b, turn := busyDashboard(t)
	step := func(words string) {
		turn.Step(words)
		b.sees(".run, .log", words)
	}
	b.tabTo("status")
	b.press(kb.ArrowDown)
	b.until(`location.search.includes("status=waiting")`)
	evaluate[bool](b, "history.back() ?? true")
	b.until(`!location.search && document.querySelector("[name=status]").value === ""`)

	const stop = `JSON.stringify(document.querySelector(".request button").getBoundingClientRect())`
	for _, width := range []int64{320, 1000} {
		b.do(chromedp.EmulateViewport(width, 700), chromedp.Navigate(h.Dashboard().Base+shop+"/issues/1"))
		step("ls -l")
		before := evaluate[string](b, stop)
		step("go test -run TestSignUpWithHyphens -count 1 ./accounts/... ./mail/...")
		if after := evaluate[string](b, stop); after != before {
			t.Errorf("%d wide, Stop moved from %s to %s", width, before, after)
		}
	}
	b.looks("long-step")

	b.click("QA working")
	b.sees(".log", "make lint")
	b.until(`find("make lint")`)
	step("make docs")
	b.until(`String(getSelection()) === "make lint"`)
}
