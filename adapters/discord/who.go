package discord

import (
	"context"

	"baton/core"
)

// Who asks about the server that the channel is in.
func (c *Chat) Who(ctx context.Context, in core.ChannelID, id core.UserID) (core.Author, error) {
	d, err := c.newDecoder(ctx, c.api)
	if err != nil {
		return core.Author{}, err
	}
	ch, err := c.lookUpChannel(ctx, c.api, string(in))
	if err != nil {
		return core.Author{}, err
	}
	who := user{ID: string(id)}
	m, err := d.member(ctx, ch, message{Author: who})
	return author(who, m), err
}
