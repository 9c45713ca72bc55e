package bottest

import (
	"fmt"
	"slices"
	"strings"

	"baton/bot/bottest/fakechat"
	"baton/core"
	"baton/store"
)

// Thread is a thread as its people see it. Sent is the message that opened it.
type Thread struct {
	fakechat.Sent
	h    *Harness
	read int // the posts that Expect has passed
}

// Say has Ines write in the workspace's channel.
func (h *Harness) Say(text string, files ...core.File) *Thread {
	return h.Follow(h.Chat.Say(h.Ines, h.Channel, text, files...))
}

// Follow returns the thread of a message.
func (h *Harness) Follow(m fakechat.Sent) *Thread { return &Thread{Sent: m, h: h} }

// Say has Ines reply.
func (th *Thread) Say(text string, files ...core.File) fakechat.Sent {
	return th.h.Chat.Reply(th.h.Ines, th.Thread, text, files...)
}

// Posts returns all that baton has posted here.
func (th *Thread) Posts() []fakechat.Posted { return th.h.Chat.Posts(th.Thread) }

// From returns the texts posted under a name.
func (th *Thread) From(sender string) (texts []string) {
	for _, p := range th.Posts() {
		if p.Sender == sender {
			texts = append(texts, p.Text)
		}
	}
	return texts
}

// Expect waits for a post that holds all the words, after the last one expected.
func (th *Thread) Expect(sender string, words ...string) fakechat.Posted {
	th.h.T.Helper()
	post, at := th.await(th.read, sender, words)
	th.read = at + 1
	return post
}

// Shows waits until any post by baton holds all the words, as a status message does after an edit.
func (th *Thread) Shows(words ...string) fakechat.Posted {
	th.h.T.Helper()
	post, _ := th.await(0, "baton", words)
	return post
}

func (th *Thread) await(from int, sender string, words []string) (post fakechat.Posted, at int) {
	th.h.T.Helper()
	found := fakechat.Eventually(func() bool {
		posts := th.Posts()
		for at = from; at < len(posts); at++ {
			post = posts[at]
			if post.Sender == sender && !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(post.Text, w) }) {
				return true
			}
		}
		return false
	})
	if !found {
		th.h.T.Fatalf("waited in vain for %s to say %q after post %d of:\n%s", sender, words, from, th)
	}
	return post, at
}

// Button waits for a post to have a button with that label, and returns the newest.
func (th *Thread) Button(label string) (button core.Button) {
	th.h.T.Helper()
	if !fakechat.Eventually(func() bool { button = th.button(label); return button.Action != "" }) {
		th.h.T.Fatalf("waited in vain for a button %q in:\n%s", label, th)
	}
	return button
}

// LosesButton waits until no post has a button with that label.
func (th *Thread) LosesButton(label string) {
	th.h.T.Helper()
	Await(th.h.T, "the button "+label+" to go", func() bool { return th.button(label).Action == "" })
}

func (th *Thread) button(label string) (newest core.Button) {
	for _, p := range th.Posts() {
		if at := slices.IndexFunc(p.Buttons, func(b core.Button) bool { return b.Label == label }); at >= 0 {
			newest = p.Buttons[at]
		}
	}
	return newest
}

// Press has someone press a button, and returns what only they are told.
func (th *Thread) Press(by core.UserID, button core.Button) string {
	th.h.T.Helper()
	answer, err := th.h.Chat.Press(by, th.Thread, button)
	th.h.Must(err)
	return answer.Text
}

// Issue returns the thread's issue as stored now, or nil.
func (th *Thread) Issue() *store.Issue {
	th.h.T.Helper()
	i, err := th.h.DB().IssueIn(th.Thread)
	th.h.Must(err)
	return i
}

// Becomes waits for the thread's issue to have a status.
func (th *Thread) Becomes(status core.IssueStatus) {
	th.h.T.Helper()
	Await(th.h.T, "the issue to be "+string(status), func() bool { i := th.Issue(); return i != nil && i.Status == status })
}

func (th *Thread) String() string {
	var b strings.Builder
	for n, p := range th.Posts() {
		fmt.Fprintf(&b, "%2d %-8s %.300q %v\n", n, p.Sender, p.Text, p.Buttons)
	}
	return b.String()
}

// File waits for an upload of that name.
func (th *Thread) File(name string) (file *core.File) {
	th.h.T.Helper()
	found := fakechat.Eventually(func() bool {
		for _, p := range th.Posts() {
			if p.File != nil && p.File.Name == name {
				file = p.File
			}
		}
		return file != nil
	})
	if !found {
		th.h.T.Fatalf("waited in vain for the file %q in:\n%s", name, th)
	}
	return file
}

// Await is the package's Await, and shows the thread if it fails.
func (th *Thread) Await(what string, done func() bool) {
	th.h.T.Helper()
	if !fakechat.Eventually(done) {
		th.h.T.Fatalf("waited in vain for %s, on issue %+v:\n%s", what, th.Issue(), th)
	}
}
