package bot_test

import (
	"slices"
	"strings"
	"testing"

	"baton/bot/bottest"
)

// formRing has three agents hand off to each other without end.
func formRing(h *bottest.Harness) {
	h.Agent("Backend").Replies("@QA check this")
	h.Agent("QA").Replies("@Writer note it")
	h.Agent("Writer").Replies("@Backend thanks")
}

func TestARingOfThreeStopsAtTheLimit(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Workspace = "max_handoffs = 4"
		formRing(h)
		h.Start()
		th := h.Say("@Backend go")
		th.Expect("baton", "Not starting Writer", "4 hand-offs", "Continue")
		h.ExpectRuns(slices.Repeat([]string{"Backend", "QA", "Writer"}, 2)[:5]...)
		if n := strings.Count(strings.Join(th.From("baton"), "\n"), "Not starting"); n != 1 {
			t.Errorf("%d notices, want one:\n%s", n, th)
		}
	})
}

func TestALongAnswerHandsOffFromItsLastSentence(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		answer := strings.Repeat("One more table is moved.\n", 250) + "The migration is in, so @QA can begin."
		h.Agent("Backend").Replies(answer)
		h.Start()
		h.Say("@Backend migrate").Expect("QA")
		h.ExpectRuns("Backend", "QA")
		holds(t, h.Agent("QA").Next().Prompt, answer)
	})
}
