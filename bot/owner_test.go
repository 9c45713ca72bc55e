package bot_test

import (
	"testing"

	"baton/bot/bottest"
	"baton/bot/bottest/fakediscord"
	"baton/bot/bottest/fakeslack"
	"baton/core"
)

func TestAScheduleDoesNotFireForAMemberWhoHasLeft(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Users = []core.UserID{core.Everyone}
		h.Start()
		slash(h, h.Tomas, "schedule add", "when", "in 3s", "agent", "QA", "prompt", "stays")
		addSchedule(h, "in 3s", "Writer", "leaves")
		switch chat := h.Chat.(type) {
		case *fakeslack.Server:
			chat.Demote(h.Ines)
		case *fakediscord.Server:
			chat.Leave(h.Ines)
		}
		bottest.Await(t, "the schedule to pause", func() bool {
			s, err := h.DB().Schedule(2)
			h.Must(err)
			return s.PausedBecause != ""
		})
		h.ExpectRuns("QA")
		holds(t, slash(h, h.Tomas, "schedule show", "schedule", "2").Text, "ines", "no longer among")
	})
}

// A Discord DM has no threads, so a schedule's issues share it with the person's own.
func TestAScheduleDoesNotTakeOverADirectConversation(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Discord)
	h.Agent("Lead").Settings = `access = "read"`
	h.Agent("Lead").Does(bottest.Wait, bottest.Answer("Still here."))
	h.Agent("Writer").Does(bottest.Answer("Summed up."), bottest.Wait)
	h.Start()
	dm := h.Follow(h.Chat.SayDirect(h.Ines, "think hard"))
	h.Agent("Lead").Next()
	command := func(name string, options ...core.Option) {
		_, err := h.Chat.Command(h.Ines, dm.Thread.Channel.ID, name, options...)
		h.Must(err)
	}
	command("schedule add", core.Option{Name: "when", Value: "daily 9:00"}, core.Option{Name: "agent", Value: "Writer"}, core.Option{Name: "prompt", Value: "sum up"})
	command("schedule run", core.Option{Name: "schedule", Value: "1"})
	dm.Expect("Writer", "Summed up.")
	dm.Say("stop")
	dm.Expect("baton", "Lead was stopped")
	dm.Say("go on")
	dm.Expect("Lead", "Still here.")

	command("schedule run", core.Option{Name: "schedule", Value: "1"})
	dm.Shows("#3", "Writer")
	dm.Say("stop")
	dm.Shows("#3", "Writer ■ stopped")
}
