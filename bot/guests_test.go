package bot_test

import (
	"testing"

	"baton/bot/bottest"
	"baton/core"
)

func TestSlackGuestIsAdmittedByIDButNotByGroup(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	listed, grouped := h.Chat.NewGuest("lena"), h.Chat.NewGuest("gus")
	h.Users = []core.UserID{listed, h.Chat.NewGroup("devs", grouped)}
	h.Start()
	h.Chat.Say(grouped, h.Channel, "@Backend go")
	h.Chat.Say(listed, h.Channel, "@QA go")
	h.ExpectRuns("QA")
}
