package bot_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/core"
)

func addSchedule(h *bottest.Harness, when, agent, prompt string) fakechat.Answer {
	h.T.Helper()
	return slash(h, h.Ines, "schedule add", "when", when, "agent", agent, "prompt", prompt)
}

// openedThread waits for the nth thread, from 1, that baton has opened in the workspace's channel.
func openedThread(h *bottest.Harness, n int) *bottest.Thread {
	h.T.Helper()
	bottest.Await(h.T, "baton to open a thread", func() bool { return len(h.Chat.Opened(h.Channel)) >= n })
	return h.Follow(fakechat.Sent{Thread: h.Chat.Opened(h.Channel)[n-1]})
}

func TestAOneOffSurvivesAKill(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.StartBinary()
		holds(t, addSchedule(h, "in 4s", "Writer", "sum up").Text, "Schedule 1", "once", "UTC")
		h.Kill()
		s, err := h.DB().Schedule(1)
		h.Must(err)
		if s.LastRunAt != 0 {
			t.Fatal("it fired before the kill")
		}
		bottest.Await(t, "the time to pass", func() bool { return time.Now().After(s.DueAt.Time()) })

		h.StartBinary()
		th := openedThread(h, 1)
		th.Expect("baton", "Schedule 1", "late", "Writer: sum up")
		th.Expect("Writer", "Writer is done.")
		h.Kill()
		h.StartBinary()
		h.ExpectRuns("Writer")
		if len(th.From("Writer")) != 1 || len(h.Chat.Opened(h.Channel)) != 1 {
			t.Errorf("want one thread with one reply, got %d, the first with:\n%s", len(h.Chat.Opened(h.Channel)), th)
		}
	})
}

func TestAScheduleOpensAnOrdinaryIssue(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Writer").Replies("Summed up.\n@QA check it")
		h.Start()
		if refused := addSchedule(h, "daily 9:00", "Nobody", "go"); refused.Public {
			t.Error("the whole channel saw a refusal")
		} else {
			holds(t, refused.Text, "no agent", "Lead, Backend, QA")
		}
		holds(t, addSchedule(h, "every 5s", "QA", "go").Text, "minute", "Try")
		added := addSchedule(h, "“Monthly 1st 9am asia/seoul”", "writer", "is a < b & c?\n@Backend and @everyone may care")
		holds(t, added.Text, "Schedule 1", "09:00", "Asia/Seoul", "Writer: is a < b & c?", "Next:", "09:00", "09:00", "09:00")
		if !added.Public {
			t.Error("the channel was not told of its schedule")
		}

		list := slash(h, h.Ines, "schedule list")
		holds(t, pressOn(h, h.Stranger, list, "Pause 1").Text, "Only this workspace's users")
		paused := pressOn(h, h.Tomas, list, "Pause 1")
		holds(t, paused.Text, "tomas paused it")
		holds(t, pressOn(h, h.Tomas, paused, "Run now").Text, "started as #1")
		th := openedThread(h, 1)
		th.Expect("baton", "Schedule 1", "run by tomas", "is a < b & c?")
		th.Expect("Writer", "Summed up.")
		th.Expect("QA")
		holds(t, h.Agent("Writer").Next().Prompt, "is a < b & c?\n@Backend and")
		th.Say("@Lead your turn")
		th.Expect("Lead")
		h.ExpectRuns("Writer", "QA", "Lead")
		if pings := h.Chat.Pings(); len(pings) > 0 {
			t.Errorf("pinged %q", pings)
		}

		holds(t, slash(h, h.Ines, "schedule edit", "schedule", "1", "when", "monthly 2nd 10:00", "agent", "QA").Text, "10:00", "Asia/Seoul", "QA: is a", "Paused")
		holds(t, slash(h, h.Ines, "schedule resume", "schedule", "1").Text, "active", "Next:")
		holds(t, slash(h, h.Ines, "schedule pause", "schedule", "1", "until", "3d").Text, "Paused until")
		holds(t, slash(h, h.Ines, "schedule show", "schedule", "1").Text, "History", "#1", "run by tomas")
		holds(t, slash(h, h.Ines, "schedule remove", "schedule", "1").Text, "removed")
		holds(t, pressOn(h, h.Tomas, paused, "Run now").Text, "no schedule 1")
	})
}

func TestAScheduleWhoseAgentLeavesTellsItsOwner(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Users = []core.UserID{h.Chat.NewGroup("devs", h.Ines)}
		h.Start()
		holds(t, addSchedule(h, "in 2h", "QA", "test").Text, "Schedule 1")
		holds(t, addSchedule(h, "in 2h", "Lead", "plan").Text, "Schedule 2")
		h.Stop()
		h.Roster = []string{"Lead"}
		h.Start()
		openedThread(h, 1).Expect("baton", "Schedule 1 is paused", "QA, is no longer in the config")
		holds(t, slash(h, h.Ines, "schedule list").Text, "test · paused", "plan · next")
		if pings := h.Chat.Pings(); !slices.Equal(pings, []string{string(h.Ines)}) {
			t.Errorf("pinged %q, want the owner", pings)
		}
	})
}

func TestAScheduleInADirectMessageStaysThere(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Extra = h.OtherWorkspace("web shop", h.Chat.NewChannel(), "Ops")
		h.Start()
		direct := h.Chat.SayDirect(h.Ines, "@Lead hello")
		h.Follow(direct).Expect("Lead")
		in := direct.Thread.Channel.ID
		for _, agent := range []string{"QA", "Ops"} {
			added, err := h.Chat.Command(h.Ines, in, "schedule add",
				core.Option{Name: "when", Value: "in 1s"}, core.Option{Name: "agent", Value: agent}, core.Option{Name: "prompt", Value: "my errand"})
			h.Must(err)
			holds(t, added.Text, "Schedule 1", agent+": my errand")
			bottest.Await(t, agent+" to answer in the direct messages", func() bool {
				return slices.ContainsFunc(h.Chat.Opened(in), func(th core.Thread) bool { return len(h.Follow(fakechat.Sent{Thread: th}).From(agent)) == 1 })
			})
		}
		h.ExpectRuns("Lead", "QA", "Ops")
		lacks(t, slash(h, h.Tomas, "schedule list").Text+slash(h, h.Tomas, "issues").Text, "my errand")
		if opened := h.Chat.Opened(h.Channel); len(opened) > 0 {
			t.Errorf("the channel got %v", opened)
		}
	})
}

func TestDiscordSuggestsAgentsAndSchedules(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Discord)
	h.Roster, h.Extra = []string{"Lead", "Writer"}, h.OtherWorkspace("web shop", h.Chat.NewChannel(), "Ops")
	h.Start()
	direct := h.Chat.SayDirect(h.Ines, "@Lead hello").Thread.Channel.ID
	addSchedule(h, "daily 9:00", "Writer", "sum up "+strings.Repeat("😀가", 200))
	for _, tt := range []struct {
		by                     core.UserID
		in                     core.ChannelID
		command, option, typed string
		want                   []string
	}{
		{h.Ines, h.Channel, "schedule add", "agent", "", []string{"Lead", "Writer"}},
		{h.Ines, h.Channel, "schedule add", "agent", "@wr", []string{"Writer"}},
		{h.Ines, direct, "schedule add", "agent", "", []string{"Lead", "Writer", "Ops"}},
		{h.Ines, direct, "schedule list", "workspace", "web", []string{"web shop"}},
		{h.Tomas, h.Channel, "schedule pause", "schedule", "sum", []string{"1"}},
		{h.Stranger, h.Channel, "schedule pause", "schedule", "", nil},
	} {
		suggestions, err := h.Chat.(*fakediscord.Server).Complete(tt.by, tt.in, tt.command, core.Option{Name: tt.option, Value: tt.typed})
		h.Must(err)
		var got []string
		for _, s := range suggestions {
			got = append(got, s.Value)
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%+v: got %q", tt, got)
		}
	}
}
