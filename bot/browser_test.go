//go:build integration

package bot_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"baton/bot/bottest"
	"baton/core"
)

var screenshots = flag.String("screenshots", "", "save a picture of each page in this `folder`")

// browser is Chromium with one tab.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T, link string) browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.WindowSize(1100, 800), chromedp.WSURLReadTimeout(time.Minute)}
	for name := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync hide-scrollbars") {
		options = append(options, chromedp.Flag(name, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); closeBrowser(); cancel() })
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
			t.Logf("the page reads:\n%s", text)
		}
	})
	b := browser{t, ctx}
	b.do(chromedp.Navigate(link))
	return b
}

func signIn(t *testing.T, d bottest.Dashboard) browser {
	return newBrowser(t, d.Base+"/?token="+d.Token)
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for an expression to be true, across navigations.
func (b browser) until(format string, values ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, values...)
	bottest.Await(b.t, expression, func() bool {
		ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+expression+")"))
		return err == nil && ok
	})
}

const holding = `[...document.querySelectorAll(%q)].find(e => e.innerText.includes(%q))`

func (b browser) sees(selector, words string) {
	b.t.Helper()
	b.until(holding, selector, words)
}

func (b browser) click(words string) {
	b.t.Helper()
	b.until(holding+".click() ?? true", "button:not([aria-disabled]), a", words)
}

func (b browser) types(selector, keys string) {
	b.t.Helper()
	b.until("document.querySelector(%q).focus() ?? true", selector)
	b.do(chromedp.KeyEvent(keys))
}

// looks checks that the page's links stay signed in, and that it fits a desktop and a phone, in light and dark.
func (b browser) looks(name string) {
	b.t.Helper()
	b.until(`![...document.querySelectorAll("[data-root] :is([href^='/'], [src^='/'])")].some(e =>
		!(e.href ?? e.src).match("/assets/|" + document.body.dataset.root)) /* links on %s */`, name)
	for _, look := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "light", 320, 720}, {"phone", "dark", 375, 720}, {"desktop", "dark", 1000, 700}, {"desktop", "light", 1000, 700}} {
		b.do(chromedp.EmulateViewport(look.width, look.height))
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
			b.t.Fatal(err)
		}
		b.until("innerWidth === %d && document.documentElement.scrollWidth <= innerWidth /* %s */", look.width, name)
		b.until(`[...document.querySelectorAll("nav")].every(e => e.scrollWidth <= e.clientWidth)`)
		if *screenshots == "" {
			continue
		}
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		if err == nil {
			err = os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%s.png", name, look.name, look.scheme)), picture, 0o600)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
}

func TestIntegrationBrowserFirstRun(t *testing.T) {
	link := newNewcomer(t).serve()
	base, _, _ := strings.Cut(link, "/?")
	b := newBrowser(t, base)
	b.sees("h1", "Sign in")
	b.looks("sign-in")
	for _, page := range []string{"usage", "schedules", "connections"} {
		b.do(chromedp.Navigate(link), chromedp.Navigate(base+"/"+page))
		b.sees(".empty", "No ")
		b.looks("empty-" + page)
	}
	b.do(chromedp.Navigate(link))
	b.until(`location.search === ""`)
	b.sees(".banner", "wiring check, not an AI")
	b.looks("first-run")

	// By keyboard alone.
	b.types("textarea", "@e")
	b.sees("[aria-selected=true]", "Echo")
	b.do(chromedp.KeyEvent(kb.Tab + "are you there?"))
	b.sees("#verdict", "Calls Echo")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter))
	b.sees(".agent blockquote", "@Echo are you there?")
}

func TestIntegrationBrowserKeepsItsCookieFromOtherPorts(t *testing.T) {
	h := bottest.New(t, core.Discord)
	h.Start()
	b := signIn(t, h.Dashboard())
	b.sees("h1", "Issues")
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%d cookies, referrer %q", len(r.Cookies()), r.Referer())
	}))
	defer neighbour.Close()
	b.until("location.assign(%q) ?? true", neighbour.URL)
	b.sees("body", `0 cookies, referrer ""`)
	b.do(chromedp.Navigate(h.Dashboard().Base + "/usage"))
	b.sees("h1", "Usage")
}
