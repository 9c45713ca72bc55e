package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/core"
	"baton/store"
)

// BenchmarkTenfold compares ten times the usual size with the usual size, which allows a ratio of 10.
func BenchmarkTenfold(b *testing.B) {
	tenfold := func(what, usual string, size int, prepare func(h *bottest.Harness, size int) (once func())) {
		var took [2]samples
		var peak [2]float64
		for n, size := range []int{size / 10, size} {
			h := bottest.New(b, core.Slack)
			newInstantTeam(h)
			once := prepare(h, size)
			h.StartBinary()
			for range 9 {
				time.Sleep(1500 * time.Millisecond) // the status messages' last edits
				took[n].add(timed(once))
			}
			peak[n] = megabytes(b, h.PID(), "VmHWM")
			h.Stop()
		}
		row(fmt.Sprintf("%s (peak %.0f MB)", what, peak[1]), took[1], fmt.Sprintf("%s (%.0f MB)", usual, peak[0]), took[0], target{ratio: 10})
	}
	prose := func(size int) string {
		const line = "The total in `cart.go` is wrong for ops@shop.example.\n"
		return strings.Repeat(line, size/len(line)-1)
	}

	tenfold("A message of 1 MB, by the API", "100 KB", core.MaxMessageBytes, func(h *bottest.Harness, size int) func() {
		return func() { apiDoor{h}.open("@Backend " + prose(size)).answered("Backend") }
	})
	tenfold("An answer of 10 MB", "1 MB", core.MaxAnswerBytes, func(h *bottest.Harness, size int) func() {
		h.Agent("Backend").Replies(prose(size))
		return func() { h.Say("@Backend go").File("answer.md") }
	})
	tenfold("A thread in each of 100 workspaces", "10", 100, func(h *bottest.Harness, size int) func() {
		channels := []core.ChannelID{h.Channel}
		for n := 1; n < size; n++ {
			channels = append(channels, h.Chat.NewChannel())
			h.Extra += h.OtherWorkspace(fmt.Sprint("other", n), channels[n], "Backend")
		}
		return func() { callAll(h, channels, size) }
	})
}

// callAll opens so many threads at once, in the channels by turns, and waits for their answers.
func callAll(h *bottest.Harness, channels []core.ChannelID, threads int) {
	var all []conversation
	for n := range threads {
		sent := h.Chat.Say(h.Ines, channels[n%len(channels)], fmt.Sprint("@Backend job ", n))
		all = append(all, &chatThread{h: h, thread: h.Follow(sent), answers: map[string]int{}})
	}
	for _, c := range all {
		c.answered("Backend")
	}
}

// BenchmarkLongThread compares a follow-up in a thread of 1,000 comments with one in a thread of 10.
func BenchmarkLongThread(b *testing.B) {
	var took [2]samples
	var prompt [2]int
	for n, comments := range []int{10, 1000} {
		h := bottest.New(b, core.Slack)
		started := make(chan time.Time, 1)
		h.Agent("Backend").Does(func(turn *bottest.Turn) {
			started <- time.Now()
			prompt[n] = len(turn.Prompt)
			turn.Answer("Done.")
		})
		h.StartBinary()
		c := chatDoor{h}.open("@Backend go")
		for range comments {
			c.say("a remark")
		}
		for turn := range 52 {
			<-started
			c.answered("Backend")
			rest()
			began := time.Now()
			c.say("@Backend go on")
			at := <-started
			started <- at
			if turn > 0 {
				took[n].add(at.Sub(began))
			}
		}
		c.answered("Backend")
		h.Stop()
	}
	if prompt[1] > prompt[0] {
		b.Errorf("the prompt grew from %d to %d bytes", prompt[0], prompt[1])
	}
	row(fmt.Sprintf("A follow-up after 1,000 comments (prompt of %d bytes)", prompt[1]), took[1], fmt.Sprintf("after 10 (%d bytes)", prompt[0]), took[0], target{1, time.Millisecond})
}

// BenchmarkSoak looks for anything that grows over 10,000 runs, half of them on a CLI that is kept waiting.
func BenchmarkSoak(b *testing.B) {
	h := bottest.New(b, core.Slack)
	newInstantTeam(h)
	h.Agent("Backend").Runtime = core.Claude
	h.Agent("Backend").Replies("@QA go on")
	h.StartBinary()
	for runs := 200; runs <= 10_000; runs += 200 {
		callAll(h, []core.ChannelID{h.Channel}, 100)
		if runs != 1000 && runs%5000 != 0 {
			continue
		}
		bottest.Await(b, "the runs to end", func() bool { backlog, _ := h.DB().Backlog(); return backlog == store.Backlog{} })
		time.Sleep(4 * time.Second) // not so long that it gives memory back
		files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", h.PID()))
		h.Must(err)
		_, goroutines, _ := strings.Cut("\n"+h.Dashboard().Get("/metrics"), "\ngo_goroutines ")
		goroutines, _, _ = strings.Cut(goroutines, "\n")
		fmt.Printf("| After %d runs | %.1f MB resident, %.1f of it private, %s goroutines, %d open files, %d children | | | | flat |\n",
			runs, megabytes(b, h.PID(), "VmRSS"), megabytes(b, h.PID(), "RssAnon"), goroutines, len(files), children(h.PID()))
	}
}

func children(parent int) (count int) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		_, fields, _ := strings.Cut(string(stat), ") ")
		if fields := strings.Fields(fields); len(fields) > 1 && fields[1] == fmt.Sprint(parent) {
			count++
		}
	}
	return count
}
