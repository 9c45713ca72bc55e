package slack

import (
	"context"

	"baton/core"
)

// Who asks about the team, in which a person stands the same in every channel.
func (c *Chat) Who(ctx context.Context, _ core.ChannelID, id core.UserID) (core.Author, error) {
	return c.author(ctx, string(id), "", "")
}
