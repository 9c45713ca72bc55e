// Package chatsuite is the conformance suite for chat platforms: what a person
// can do and see on every one of them, through a whole baton.
package chatsuite

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"baton/bot/bottest"
	"baton/bot/bottest/fakechat"
	"baton/core"
)

// Window is a platform as one of the workspace's users has it in front of them.
type Window interface {
	// Open writes a message that begins a thread.
	Open(text string, files ...core.File) core.Thread
	Reply(in core.Thread, text string)
	// Posts returns what baton and its agents have said there, as it reads now.
	Posts(in core.Thread) []fakechat.Posted
	// Press returns what only the person is told.
	Press(in core.Thread, button core.Button) string
}

// Platform starts the harness, and returns a window on it.
type Platform func(h *bottest.Harness) Window

// Run runs the suite. The harness has the fake of that platform.
func Run(t *testing.T, fake core.Platform, start Platform) {
	for name, test := range map[string]func(*testing.T, session){
		"a chain, in order and by name": chain,
		"buttons":                       buttons,
		"controls":                      controls,
		"text stays text":               text,
		"a long answer is whole":        longAnswer,
		"files in and out":              files,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := bottest.New(t, fake)
			test(t, session{h, start(h)})
		})
	}
}

type session struct {
	*bottest.Harness
	Window
}

func (s session) await(in core.Thread, what string, match func(fakechat.Posted) bool) (post fakechat.Posted) {
	s.T.Helper()
	bottest.Await(s.T, what, func() bool {
		posts := s.Posts(in)
		at := slices.IndexFunc(posts, match)
		if at >= 0 {
			post = posts[at]
		}
		return at >= 0
	})
	return post
}

func (s session) sees(in core.Thread, sender, words string) fakechat.Posted {
	s.T.Helper()
	return s.await(in, fmt.Sprintf("%s to say %q", sender, words), func(p fakechat.Posted) bool {
		return p.Sender == sender && strings.Contains(p.Text, words)
	})
}

func (s session) button(in core.Thread, label string) core.Button {
	s.T.Helper()
	labelled := func(b core.Button) bool { return b.Label == label }
	buttons := s.await(in, "a button "+label, func(p fakechat.Posted) bool { return slices.ContainsFunc(p.Buttons, labelled) }).Buttons
	return buttons[slices.IndexFunc(buttons, labelled)]
}

func chain(t *testing.T, s session) {
	s.Agent("Backend").Replies("Fixed.\n@작가 write it up")
	thread, other := s.Open("@Backend go"), s.Open("@QA elsewhere")
	s.sees(other, "QA", "QA is done.")
	s.sees(thread, "작가", "작가 is done.")
	status := s.sees(thread, "baton", "→ 작가 ✓")
	var senders []string
	for _, p := range s.Posts(thread) {
		senders = append(senders, p.Sender)
	}
	if !slices.Equal(senders, []string{"baton", "Backend", "작가"}) || len(status.Buttons) > 0 {
		t.Errorf("got %+v", s.Posts(thread))
	}
}

func buttons(t *testing.T, s session) {
	s.Agent("Backend").Does(func(turn *bottest.Turn) { turn.Answer(fmt.Sprint("allowed: ", turn.Ask("make"))) })
	thread := s.Open("@Bakend go")
	offer := s.button(thread, "Call Backend")
	s.Press(thread, offer)
	s.Press(thread, s.button(thread, "Allow"))
	s.sees(thread, "Backend", "allowed: true")
	if question := s.sees(thread, "baton", "Allowed by"); len(question.Buttons) > 0 {
		t.Errorf("an answered question keeps its buttons: %v", question.Buttons)
	}
	if told := s.Press(thread, offer); !strings.Contains(told, "already") {
		t.Errorf("a second press was told %q", told)
	}
	s.ExpectRuns("Backend")
}

func controls(_ *testing.T, s session) {
	s.Agent("Backend").Does(bottest.Wait, bottest.Answer("Finished."))
	thread := s.Open("@Backend go, and leave `@QA` alone")
	s.Agent("Backend").Next()
	s.Press(thread, s.button(thread, "Stop"))
	s.sees(thread, "baton", "Backend was stopped")
	s.Reply(thread, "@baton retry")
	s.sees(thread, "Backend", "Finished.")
	s.Reply(thread, "@baton why")
	s.sees(thread, "baton", "is in code")
	s.Reply(thread, "@baton done")
	s.sees(thread, "baton", "#1 is done")
	s.ExpectRuns("Backend", "Backend")
}

func text(t *testing.T, s session) {
	const awkward = `if a < b && c > d { "&amp;" } <script> 한글 🙂`
	s.Agent("Backend").Replies("```\n" + awkward + "\n```")
	s.sees(s.Open("@Backend "+awkward), "Backend", awkward)
	if prompt := s.Agent("Backend").Next().Prompt; !strings.Contains(prompt, awkward) {
		t.Errorf("the agent read:\n%s", prompt)
	}
}

func longAnswer(_ *testing.T, s session) {
	s.Agent("Backend").Replies(strings.Repeat("A sentence. ", 10_000) + "The end.")
	s.await(s.Open("@Backend go"), "the end of the answer", func(p fakechat.Posted) bool {
		return strings.Contains(p.Text, "The end.") || p.File != nil && strings.HasSuffix(string(p.File.Data), "The end.")
	})
}

var attachment = regexp.MustCompile(`>([^<>]+)</attachment>`)

func files(t *testing.T, s session) {
	const data = "\x89PNG\x00\xff"
	s.Agent("Backend").Does(bottest.Wait)
	thread := s.Open("@Backend copy this", core.File{Name: "in.png", Data: []byte(data)})
	turn := s.Agent("Backend").Next()
	path := attachment.FindStringSubmatch(turn.Prompt)
	if path == nil {
		t.Fatalf("the prompt names no file:\n%s", turn.Prompt)
	}
	s.Must(os.Link(path[1], filepath.Join(turn.OutDir, "out.png")))
	turn.Answer("Copied.")
	file := s.await(thread, "the file", func(p fakechat.Posted) bool { return p.File != nil }).File
	if file.Name != "out.png" || string(file.Data) != data {
		t.Errorf("got %q holding %q", file.Name, file.Data)
	}
}
