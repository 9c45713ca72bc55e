package bot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"baton/bot/bottest"
	"baton/core"
)

func TestCallHandoffAndFollowUp(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Settings = `instructions = "Mind the schema."`
		h.Agent("Backend").Replies("The pattern refused hyphens.\n\n@QA please run the suite", "Renamed.")
		h.Agent("QA").Replies("31 passed.")
		h.Start()

		th := h.Say("@Backend sign-up fails for a < b & c")
		th.Expect("baton", "#1", "Backend")
		th.Expect("Backend", "The pattern refused hyphens.")
		th.Expect("QA", "31 passed.")
		th.Shows("#1", "Backend ✓", "→ QA ✓")
		th.LosesButton("Stop")
		first := h.Agent("Backend").Next()
		holds(t, first.Prompt, "Mind the schema.", "QA, Writer", `author="ines"`, "sign-up fails for a < b & c")
		holds(t, h.Agent("QA").Next().Prompt, "sign-up fails", `author="Backend"`, "refused hyphens")
		if first.Dir != h.Dir {
			t.Errorf("Backend worked in %s, want %s", first.Dir, h.Dir)
		}

		th.Say("thanks, both")
		th.Say("@Backend now rename it")
		th.Expect("Backend", "Renamed.")
		second := h.Agent("Backend").Next()
		holds(t, second.Prompt, "31 passed.", "thanks, both", "now rename it")
		lacks(t, second.Prompt, "sign-up fails", "refused hyphens")
		if second.Conversation != first.Conversation {
			t.Error("the follow-up is in another conversation")
		}
		h.ExpectRuns("Backend", "QA", "Backend")
		if n := len(th.Posts()); n != 5 {
			t.Errorf("want two status messages and three replies, got:\n%s", th)
		}
	})
}

func TestChainWithAnAddressAndAFencedName(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Replies("Made ops-admin@qa.example.\n```\n@Writer example\n```\n@작가 초안 부탁합니다.")
		h.Agent("작가").Replies("끝냈습니다.\n@QA 확인")
		h.Start()
		th := h.Say("@Backend go")
		th.Expect("Backend", "ops-admin@qa.example", "@Writer example")
		th.Expect("작가", "끝냈습니다.")
		th.Expect("QA")
		h.ExpectRuns("Backend", "작가", "QA")

		th.Say("@baton why")
		holds(t, th.Expect("baton", "called").Text, "called Backend", "e-mail", "@Writer", "in code", "called 작가", "called QA")
	})
}

func TestWhyInAThreadThatCalledNobody(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		th := h.Say("type `@QA` or ask ines@backend.example")
		h.ExpectRuns()
		if th.Issue() != nil || len(th.Posts()) > 0 {
			t.Fatalf("channel talk was stored or answered:\n%s", th)
		}
		th.Say("@baton why")
		th.Expect("baton", "in code", "e-mail")
		h.ExpectRuns()
	})
}

func TestNearMissIsOfferedOnce(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Replies("Done. **@QA** may look.")
		h.Start()
		th := h.Say("@Bakend add the endpoint")
		offer := th.Button("Call Backend")
		h.ExpectRuns()

		th.Press(h.Tomas, offer)
		holds(t, h.Agent("Backend").Next().Prompt, `calls="you">`, "add the endpoint")
		holds(t, th.Press(h.Tomas, offer), "already")
		second := th.Button("Call QA")
		h.ExpectRuns("Backend")
		th.Press(h.Ines, second)
		h.ExpectRuns("Backend", "QA")
	})
}

func TestTheBotItselfCallsTheLastAgentOrTheLead(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Workspace = `lead = "Writer"`
		h.Agent("Writer").Replies("@QA over to you", "Hello.")
		h.Start()
		th := h.Say("@baton what is this?")
		th.Expect("QA")
		th.Say("@baton and then?")
		th.Expect("QA")

		h.Follow(h.Chat.SayDirect(h.Ines, "hello")).Expect("Writer", "Hello.")
		h.ExpectRuns("Writer", "QA", "QA", "Writer")
	})
}

func TestCalledInLate(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		th := h.Follow(h.Chat.Say(h.Chat.NewBot("alerts"), h.Channel, "checkout is down, @QA"))
		want := []string{`author="alerts" from="outsider"`, "checkout is down"}
		for n := range 8 {
			by, name := h.Ines, "ines"
			if n%2 == 1 {
				by, name = h.Tomas, "tomas"
			}
			h.Chat.Reply(by, th.Thread, fmt.Sprint("remark ", n))
			want = append(want, `author="`+name+`"`, fmt.Sprint("remark ", n))
		}
		th.Say("@Backend can you fix that?")
		th.Expect("Backend")
		holds(t, h.Agent("Backend").Next().Prompt, append(want, `calls="you"`, "can you fix that?")...)
		h.ExpectRuns("Backend")
	})
}

func TestSixAtOnceEndingInReverse(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Settings = "workers = 6"
		backend := h.Agent("Backend")
		backend.Settings = `access = "read"`
		backend.Does(bottest.Wait)
		h.Start()
		var threads []*bottest.Thread
		var turns []*bottest.Turn
		for n := range 6 {
			threads = append(threads, h.Say(fmt.Sprint("@Backend task-", n)))
			turns = append(turns, backend.Next())
		}
		for n, turn := range slices.Backward(turns) {
			if strings.Count(turn.Prompt, "task-") != 1 {
				t.Errorf("a prompt holds another thread's text:\n%s", turn.Prompt)
			}
			turn.Answer(fmt.Sprint("answer-", n))
			threads[n].Expect("Backend", fmt.Sprint("answer-", n))
		}
		if strays := h.Chat.Opened(h.Channel); len(strays) > 0 {
			t.Errorf("%d posts landed in the channel itself", len(strays))
		}
	})
}

func TestCallsRunInOrderAndMerge(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Does(bottest.Wait)
		h.Start()
		th := h.Say("@Backend @QA look")
		turn := h.Agent("Backend").Next()
		th.Say("@Writer note it")
		th.Say("@QA also the slow suite")
		h.Heard()
		turn.Answer("Fixed.\n@QA go")
		h.ExpectRuns("Backend", "QA", "Writer")
		holds(t, h.Agent("QA").Next().Prompt, "look", "also the slow suite", "Fixed.")
	})
}

func TestDoneAndReopen(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		th := h.Say("@QA look")
		th.Expect("QA")
		th.Becomes(core.Open)
		th.Say("@baton done")
		th.Expect("baton", "#1 is done")
		th.Say("nice work")
		h.Settle()
		th.Becomes(core.Done)

		th.Say("@QA once more")
		th.Expect("baton", "#1", "QA")
		th.Expect("QA")
		th.Becomes(core.Open)
		h.Say("@baton done").Expect("baton", "no issue here")
	})
}

func TestEditsAndDeletions(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Does(bottest.Wait)
		h.Start()
		th := h.Say("@Backend frist")
		turn := h.Agent("Backend").Next()
		h.Chat.Delete(th.Say("@Writer the password is hunter2"))
		h.Chat.Edit(th.Sent, "@Backend @QA first")
		h.Heard()
		turn.Answer("Done.")
		h.ExpectRuns("Backend", "QA")
		prompt := h.Agent("QA").Next().Prompt
		holds(t, prompt, `edited="yes"`, "first")
		lacks(t, prompt, "frist", "hunter2")

		h.Chat.Edit(th.Sent, "never mind")
		h.Chat.Edit(th.Sent, "@Backend @QA first again")
		talk := h.Say("someone should write it up")
		h.Chat.Edit(talk.Sent, "@Writer write it up")
		h.ExpectRuns("Backend", "QA", "Writer")
	})
}

func TestCommandRuntimeGetsTheWholeThread(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("QA").Runtime = core.AnyCommand
		h.Start()
		th := h.Say("@QA first")
		th.Expect("QA", "QA is done.")
		th.Say("@QA second")
		th.Expect("QA", "QA is done.")
		prompt := h.Agent("QA").Turns()[1].Prompt
		holds(t, prompt, "first", "QA is done.", `calls="you">`, "second")
		if strings.Count(prompt, `calls="you">`) != 1 {
			t.Errorf("the call that was answered is still marked:\n%s", prompt)
		}
	})
}
