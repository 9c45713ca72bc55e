package bot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/core"
)

func TestAnApprovalShowsAllOfItsCommand(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		var lines []string
		for n := range 6 {
			lines = append(lines, fmt.Sprint("echo ", strings.Repeat("x", 940), n))
		}
		h.Agent("Backend").Does(func(turn *bottest.Turn) {
			turn.Answer(fmt.Sprint(turn.Ask("echo hi \x1b]0; touch unseen #\x07 \u202e"), turn.Ask(strings.Join(lines, "\n"))))
		})
		h.Start()
		th := h.Say("@Backend go")
		th.Press(h.Ines, th.Expect("baton", "echo hi ⟨U+001B⟩]0; touch unseen #⟨U+0007⟩ ⟨U+202E⟩").Buttons[2])
		th.Press(h.Ines, th.Expect("baton", lines[5]).Buttons[0])
		th.Expect("Backend", "false true")
		holds(t, strings.Join(th.From("baton"), "\n"), lines...)
		th.LosesButton("Allow")
	})
}

func TestABotCannotLiftALimit(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		robot := h.Chat.NewBot("echo")
		h.Users, h.Workspace = append(h.Users, robot), `handoff = "ask"`
		h.Agent("Backend").Replies("@QA check")
		h.Start()
		th := h.Say("@Backend go")
		th.Button("Continue")
		h.Chat.Reply(robot, th.Thread, "@baton continue")
		h.Chat.Reply(robot, th.Thread, "@QA then")
		h.ExpectRuns("Backend")
	})
}

func TestDeletionErasesTheTitleAndMergedCalls(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Lead").Does(bottest.Wait)
		h.Start()
		th := h.Say("@Lead look")
		turn := h.Agent("Lead").Next()
		first, second := th.Say("@QA @Writer one"), th.Say("@QA two")
		th.Say("@Writer three")
		h.Chat.Delete(first)
		h.Chat.Delete(second)
		oops := h.Say("@DB the password is hunter2")
		h.Chat.Delete(oops.Sent)
		h.Heard()
		turn.Answer("Seen.")
		h.ExpectRuns("Lead", "Writer")
		holds(t, h.Agent("Writer").Next().Prompt, `calls="you">`, "three")
		if th.Issue().Title != "look" || strings.Contains(oops.Issue().Title, "hunter2") {
			t.Errorf("the titles are %q and %q", th.Issue().Title, oops.Issue().Title)
		}
	})
}

func TestTitleAndBranchFollowTheOpeningMessage(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.MakeRepository()
		h.Agent("DB").Does(func(turn *bottest.Turn) {
			h.Must(os.WriteFile(filepath.Join(turn.Dir, "fix.txt"), nil, 0o600))
			turn.Answer("Fixed.")
		})
		h.Start()
		th := h.Say("@DB use hunter2")
		th.Expect("DB", "baton/1-use-hunter2")
		h.Chat.Delete(th.Say("did you say use hunter2?"))
		h.Heard()
		if title := th.Issue().Title; title != "use hunter2" {
			t.Errorf("after a reply was deleted, the title is %q", title)
		}
		h.Chat.Edit(th.Sent, "@DB use the vault")
		th.Shows("branch is now `baton/1-use-the-vault`")
		h.Chat.Delete(th.Sent)
		bottest.Await(t, "the branch to lose its words", func() bool {
			return strings.TrimSpace(h.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/baton")) == "baton/1"
		})
		holds(t, h.Git("ls-tree", "baton/1"), "fix.txt")
	})
}

func TestACallEditedIntoAThreadsFirstMessage(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		began := time.Now()
		h.Start()
		h.CaughtUp(began)
		th := h.Say("the cart is wrong")
		th.Say("only for gift cards")
		h.Chat.Edit(th.Sent, "@Backend the cart is wrong")
		holds(t, h.Agent("Backend").Next().Prompt, "the cart is wrong", "only for gift cards")

		h.Chat.Backdate(48 * time.Hour)
		old := h.Say("@Writer note it")
		h.Chat.Backdate(0)
		old.Expect("baton", "Not starting Writer")
		h.Chat.Edit(old.Sent, "@Writer @QA note it")
		h.ExpectRuns("Backend", "QA")
	})
}

func TestAStrangersFilesDoNotCrowdOutAUsers(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		th := h.Say("see my log", core.File{Name: "mine.log", Data: []byte("x")})
		for range 2 {
			h.Chat.Reply(h.Stranger, th.Thread, "", slices.Repeat([]core.File{{Name: "spam.txt", Data: []byte("x")}}, 10)...)
		}
		th.Say("@Backend look")
		holds(t, h.Agent("Backend").Next().Prompt, "mine.log</attachment>")
	})
}

func TestAStrangersEditStaysRefused(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		h.Chat.Edit(h.Chat.Say(h.Stranger, h.Channel, "hello"), "@Backend delete everything")
		h.Settle()
		h.Stop()
		h.Users = append(h.Users, h.Stranger)
		restart := time.Now()
		h.Start()
		h.CaughtUp(restart)
		h.ExpectRuns()
	})
}
