package bot_test

import (
	"fmt"
	"net/http"
	"testing"

	"baton/bot/bottest"
	"baton/core"
)

func awaitHealthz(h *bottest.Harness, status int) {
	h.T.Helper()
	bottest.Await(h.T, fmt.Sprint("/healthz to answer ", status), func() bool {
		return h.Dashboard().Do(http.MethodGet, "/healthz", "").Status == status
	})
}

func TestOnePlatformDownLeavesTheOtherWorking(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		platform := map[core.Platform]core.Platform{core.Slack: core.Discord, core.Discord: core.Slack}[h.Chat.Platform()]
		other := bottest.NewChat(t, platform)
		outage := other.(interface{ SetDown(down bool) })
		channel, mina := other.NewChannel(), other.NewPerson("mina")
		h.Env = append(h.Env, other.Env()...)
		h.Extra = fmt.Sprintf("[[workspaces]]\nname = \"other\"\ndir = %q\nchannels = [%q]\nusers = [%q]\n%s[%s]\napi_url = %q\n",
			t.TempDir(), channel, mina, h.Agent("Far").Config(), platform, other.APIURL())
		h.Agent("Far").Does(bottest.Wait)
		defer h.Stop() // before the other platform closes

		outage.SetDown(true)
		h.Start()
		missed := other.Say(mina, channel, "@Far hello")
		h.Say("@Lead it is down from the start").Expect("Lead")
		awaitHealthz(h, http.StatusServiceUnavailable)

		outage.SetDown(false)
		turn := h.Agent("Far").Next()
		awaitHealthz(h, http.StatusOK)

		outage.SetDown(true)
		turn.Answer("Owed.")
		h.Say("@QA it is down again, and owed an answer").Expect("QA")
		awaitHealthz(h, http.StatusServiceUnavailable)

		outage.SetDown(false)
		h.ExpectRuns("Lead", "Far", "QA")
		if posts := other.Posts(missed.Thread); len(posts) != 2 || posts[1].Text != "Owed." {
			t.Errorf("want a status message and the answer, got %+v", posts)
		}
	})
}
