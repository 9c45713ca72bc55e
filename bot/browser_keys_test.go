//go:build integration

package bot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"baton/bot/bottest"
	"baton/core"
)

// focusHelp defines what the tests ask about the focus.
const focusHelp = `
	var controls = () => [...document.querySelectorAll("a, button, input, select, textarea, summary, [tabindex='0'], pre")]
		.filter(e => e.checkVisibility() && (!e.matches("pre:not([tabindex])") || e.scrollWidth > e.clientWidth));
	var label = (e = document.activeElement) => e === document.body ? "nothing" : e.name || e.innerText || e.ariaLabel;
	var fault = (n) => {
		const e = document.activeElement, [before, wanted] = [controls()[n - 1], controls()[n]];
		if (e !== wanted) return "reaches " + label() + ", not " + label(wanted);
		const box = e.getClientRects()[0], above = before?.getClientRects()[0];
		if (!e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return label() + " is out of sight";
		if (above && box.bottom <= above.top && box.left <= above.left) return label() + " lies before " + label(before);
		const ring = getComputedStyle(e.type === "file" ? e.parentElement : e).outlineStyle !== "none";
		return ring || e.name === "body" && getComputedStyle(e.form).boxShadow !== "none" ? "" : label() + " shows no focus";
	};`

// noDialogs stands in for the browser's own dialogs, which the page's keys do not reach.
const noDialogs = `window.confirm = () => true;
	addEventListener("click", e => (window.choosing = e.target.type === "file") && e.preventDefault()) ?? true`

func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](focusHelp+expression))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// press sends keys as a keyboard does. chromedp.KeyEvent would type a key even after the page has taken it.
func (b browser) press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

// tabTo presses Tab until the focus is on a control with these words, or a field of this name.
func (b browser) tabTo(words string) {
	b.t.Helper()
	b.until("true")
	for range 100 {
		if evaluate[bool](b, "controls().includes(document.activeElement) && label().includes(`"+words+"`)") {
			return
		}
		b.press(kb.Tab)
	}
	b.t.Fatalf("Tab does not reach %q", words)
}

// busyDashboard has something of every kind to show. QA is at work on the first issue.
func busyDashboard(t *testing.T) (*bottest.Harness, browser, *bottest.Turn) {
	h := bottest.New(t, core.Slack)
	h.Extra = h.OtherWorkspace("ios", h.Chat.NewChannel(), "Builder")
	h.MakeRepository()
	h.Agent("Backend").Does(bottest.Wait)
	h.Agent("QA").Does(bottest.Wait)
	h.StartBinary()
	h.Say("@Backend sign-up fails", core.File{Name: "notes.txt", Data: []byte("a note")})
	turn := h.Agent("Backend").Next()
	h.Must(os.WriteFile(filepath.Join(turn.Dir, "README.md"), []byte("edited\n"), 0o600))
	turn.Answer(fix)
	turn = h.Agent("QA").Next()
	turn.Step("make lint")
	d := h.Dashboard()
	d.Say(0, "@Lead plan the release")
	d.Do("POST", "/api"+shop+"/schedules", `{"when": "weekdays 9:00", "agent": "Lead", "prompt": "smoke tests"}`)
	return h, signIn(t, d), turn
}

func TestIntegrationBrowserTabOrder(t *testing.T) {
	h, b, turn := busyDashboard(t)
	go turn.Ask("git push")
	b.sees(".row", "waiting")
	for _, path := range []string{
		"/", "/?q=hyphens", "/?q=nowhere", shop + "/issues/1", shop + "/issues/1/diff", "/runs/2", "/schedules",
		shop + "/schedules/new", shop + "/schedules/1", "/agents", "/usage", "/connections", shop + "/issues/99",
	} {
		for _, width := range []int64{1000, 375} {
			b.do(chromedp.EmulateViewport(width, 700), chromedp.Navigate(h.Dashboard().Base+path))
			b.until(`!document.querySelector("[data-signed-out], .health > :only-child")`)
			for n := range evaluate[int](b, "controls().length") {
				b.press(kb.Tab)
				if fault := evaluate[string](b, fmt.Sprintf("fault(%d)", n)); fault != "" {
					t.Errorf("%s, %d wide, Tab %d: %s", path, width, n+1, fault)
				}
			}
		}
	}
}

func TestIntegrationBrowserKeys(t *testing.T) {
	h, b, turn := busyDashboard(t)
	const issue, schedule, completion = shop + "/issues/1", shop + "/schedules/1", `document.querySelector("#names")`
	steps := 0
	update := func() {
		steps++
		step := fmt.Sprint("make step", steps)
		turn.Step(step)
		b.sees(".run, .log", step)
	}
	reorder := func() {
		h.Dashboard().Say(0, "@Lead one more")
		b.sees(".row:nth-child(2):has(.open)", "one more")
		h.Dashboard().Say(2, "@Lead again")
		b.sees(".row:last-child", "one more")
	}
	for _, tt := range []struct {
		path, control, keys string // no path stays on the page, and no control where the focus is
		meanwhile           func()
		then, focus         string // an expression that comes true, and the words that have the focus then
	}{
		{"/", "Skip", kb.Enter + kb.Tab, nil, "true", "body"},
		{"", "", "@", nil, completion + `.querySelector("[aria-selected=true]").dataset.name === "Lead"`, "body"},
		{"", "", kb.ArrowDown + kb.ArrowDown + kb.ArrowUp + kb.Enter + "and @q" + kb.Tab, nil, `document.activeElement.value === "@Backend and @QA "`, "body"},
		{"", "", "@w" + kb.Escape + kb.Tab, nil, completion + ".hidden", "channel"},
		{"", "plan the release", "", reorder, "true", "plan the release"},
		{"", "body", "", nil, `document.activeElement.value === "@Backend and @QA @w"`, "body"},
		{"", "status", kb.ArrowDown, nil, `location.search.includes("status=waiting")`, "status"},
		{"", "", kb.ArrowDown, nil, `location.search.includes("status=working")`, "status"},
		{"/", "q", "hyphens" + kb.Enter, nil, `document.querySelector(".excerpt")`, ""},
		{"", "sign-up fails", kb.Enter, nil, `document.querySelector(":target")`, ""},
		{"/usage", "workspace", kb.ArrowDown, nil, `location.search === "?workspace=shop"`, "workspace"},
		{issue + "/diff", "README", " ", nil, `!document.querySelector("details").open`, "README"},
		{issue, "body", "ask @Wri", update, `document.activeElement.value === "ask @Wri" && !` + completion + ".hidden", "body"},
		{"", "", kb.Enter, nil, `document.activeElement.value === "ask @Writer "`, "body"},
		{"", "", strings.Repeat(kb.Backspace, 12), nil, `document.activeElement.value === ""`, "body"},
		{"", "Backend finished", "", update, "true", "Backend finished"},
		{"", "Stop", "", update, "true", "Stop"},
		{"", "not calls", kb.Enter, update, `document.querySelector("details[open]")`, "not calls"},
		{"", "QA working", kb.Enter, nil, `document.querySelector(".log")`, ""},
		{"", "Plain text", "", update, "true", "Plain text"},
		{issue, "body", "is fine", func() { go turn.Ask("git push") }, `document.querySelector(".notice button")`, "body"},
		{"", "files", " ", nil, "window.choosing", "files"},
		{"", "Send", kb.Enter, nil, `document.querySelector(".person ~ .person") && !document.querySelector("textarea").value`, "Send"},
		{"", "Deny", " ", nil, `!document.querySelector(".notice button")`, "git push"},
		{"", "Stop", kb.Enter, nil, `document.querySelector(".run.stopped")`, "QA stopped"},
		{"", "Reset", kb.Enter, nil, `document.querySelector(".notice:last-child")?.innerText.includes("afresh")`, "Reset"},
		{"", "Mark done", " ", nil, `document.querySelector(".state.done")`, "Reset"},
		{schedule, "Run now", kb.Enter, nil, `document.querySelector("#history .succeeded")`, "Run now"},
		{"", "Pause", " ", nil, `document.querySelector(".state.paused")`, "Resume"},
		{"", "quiet", " ", nil, "document.activeElement.checked", "quiet"},
		{"", "Save", kb.Enter, nil, `location.pathname.endsWith("/schedules")`, ""},
		{"", "Add a schedule", kb.Enter, nil, `location.pathname.endsWith("/new")`, ""},
		{"", "when", "every 2h" + kb.Tab + kb.ArrowDown + kb.Tab + kb.Tab + "tidy up" + kb.Tab + kb.Tab + kb.Tab + kb.Enter + kb.Enter, nil, `document.title.startsWith("Schedule #")`, ""},
		{"/schedules", "@Backend tidy up", "", nil, `document.querySelectorAll(".row").length === 2`, ""},
		{schedule, "Remove", " ", nil, `document.querySelectorAll("a.row").length === 1`, ""},
	} {
		if tt.path != "" {
			b.do(chromedp.Navigate(h.Dashboard().Base + tt.path))
			b.until("document.body.dataset.root")
			evaluate[bool](b, noDialogs)
		}
		if tt.control != "" {
			b.tabTo(tt.control)
		}
		b.press(tt.keys)
		if tt.meanwhile != nil {
			tt.meanwhile()
		}
		b.until("%s", tt.then)
		if got := evaluate[string](b, "label()"); !strings.Contains(got, tt.focus) {
			t.Fatalf("after %q on %q the focus is on %q, not %q", tt.keys, tt.control, got, tt.focus)
		}
	}
}
