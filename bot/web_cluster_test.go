//go:build integration

package bot_test

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/core"
)

// openPage follows a page as a browser does: it reads it again only when its event stream says so.
// The function it returns waits until the page holds some words.
func openPage(h *bottest.Harness, path string) (shows func(words string)) {
	d := h.Dashboard()
	_, events, _ := strings.Cut(d.Get(path), `data-events="`)
	events, _, _ = strings.Cut(events, `"`)
	ctx, cancel := context.WithTimeout(h.T.Context(), time.Minute)
	h.T.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.Base+events, nil)
	h.Must(err)
	request.Header.Set("Authorization", "Bearer "+d.Token)
	response, err := new(http.Transport).RoundTrip(request) //nolint:bodyclose // when the test ends
	h.Must(err)
	h.T.Cleanup(func() { response.Body.Close() })
	lines, text := bufio.NewScanner(response.Body), ""
	return func(words string) {
		h.T.Helper()
		for !strings.Contains(text, words) {
			if !lines.Scan() {
				h.T.Fatalf("no event brought %q to %s (%v):\n%s", words, path, lines.Err(), text)
			}
			if lines.Text() == "data: changed" {
				text = d.Get(path)
			}
		}
	}
}

func TestIntegrationLiveViewCrossesMachines(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	h.Settings = "workers = 0"
	onPostgres(h)
	h.Agent("Backend").Does(bottest.Wait)
	h.StartBinary()
	list := openPage(h, "/")
	list("No issues yet")
	h.Dashboard().Say(0, "@Backend check the build")
	list("check the build")
	thread, log := openPage(h, shop+"/issues/1"), openPage(h, "/runs/1")
	thread("run queued")
	log("Nothing in the log")

	worker := h.StartMachine("worker", "--workers", "1")
	turn := h.Agent("Backend").Next()
	thread("run running")
	log("state running")
	for _, step := range []string{"make lint", "make test"} {
		turn.Step(step)
		thread(step)
		log(step)
	}
	turn.Say("Reading 결과.")
	turn.Say("Nearly there.") // what came before is no answer, so the log grows, and nothing else
	log("Reading 결과.")

	turn.Step("make clean") // too late for any copy but the last
	turn.Answer("The build is green.")
	thread("The build is green.")
	thread("run succeeded")
	list("state open")
	log("state succeeded")
	written, err := os.ReadFile(worker.Data.Log(1))
	h.Must(err)
	log("make clean")
	if shown := h.Dashboard().Get("/api/runs/1/log"); shown != string(written) {
		t.Errorf("the dashboard's log reads %q, the worker's %q", shown, written)
	}
	if _, err := os.Stat(h.Data().Log(1)); err == nil {
		t.Error("the run was not on another machine")
	}
}
