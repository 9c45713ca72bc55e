// Package command answers /baton and the buttons. Each command is written
// once, here; the platforms only translate to it.
package command

import (
	"context"
	"log/slog"

	"baton/core"
	"baton/core/issue"
)

// Commands is the command half of core.Inbox.
type Commands struct {
	Desk  *issue.Desk
	Chats map[core.Platform]core.Chat
	Log   *slog.Logger
}

const (
	staleButton = "That button no longer does anything."
	notAUser    = "Only this workspace's users can do that."
)

// Specs describes the commands to a platform that registers them.
var Specs = []core.CommandSpec{{Name: "help", Help: "How to use baton"}}

// Command implements core.Inbox.
func (c *Commands) Command(context.Context, core.Command) core.Reply {
	return core.Reply{Text: "Start a line with `@Name` to call an agent."}
}

// Complete implements core.Inbox.
func (c *Commands) Complete(context.Context, core.Command, string) []core.Suggestion { return nil }

func (c *Commands) failed(err error) core.Reply {
	c.Log.Error("a command failed", "error", err)
	return core.Reply{Text: "baton could not use its database, so nothing was done. Its log says why. Try again once that is mended."}
}
