package chatsuite

import (
	"baton/bot/bottest"
	"baton/bot/bottest/fakechat"
	"baton/core"
)

// Fake is the Platform of the harness's own fake chat, with Ines at the window.
func Fake(h *bottest.Harness) Window {
	h.Start()
	return fakeWindow{h}
}

type fakeWindow struct{ h *bottest.Harness }

func (w fakeWindow) Open(text string, files ...core.File) core.Thread {
	return w.h.Say(text, files...).Thread
}

func (w fakeWindow) Reply(in core.Thread, text string) { w.h.Chat.Reply(w.h.Ines, in, text) }

func (w fakeWindow) Posts(in core.Thread) []fakechat.Posted { return w.h.Chat.Posts(in) }

func (w fakeWindow) Press(in core.Thread, button core.Button) string {
	return w.h.Follow(fakechat.Sent{Thread: in}).Press(w.h.Ines, button)
}
