package slack

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"baton/core"
)

const (
	metadataType = "baton_post" // with a dot in it, Slack would drop the metadata
	clockSkew    = 10 * time.Minute
)

// Post implements core.Chat.
func (c *Chat) Post(ctx context.Context, p core.Post) (core.Receipt, error) {
	if p.File != nil {
		return c.upload(ctx, p)
	}
	var receipt core.Receipt
	err := contentOf(p).send(func(options ...slack.MsgOption) error {
		options = append(options, slack.MsgOptionMetadata(slack.SlackMetadata{
			EventType: metadataType, EventPayload: map[string]any{"key": p.Key},
		}))
		if p.Thread.ID != "" {
			options = append(options, slack.MsgOptionTS(string(p.Thread.ID)))
		}
		if p.Sender != "" {
			options = append(options, slack.MsgOptionUsername(p.Sender))
		}
		_, ts, echo, err := c.api.PostMessageWithResponseContext(ctx, string(p.Thread.Channel.ID), options...)
		if err != nil || ts == "" {
			return cmp.Or(err, errEmptyAnswer)
		}
		thread := string(p.Thread.ID)
		if echo.Timestamp != "" {
			thread = echo.ThreadTimestamp // a reply to a deleted message lands in the channel
		}
		receipt = core.Receipt{Thread: core.ThreadID(cmp.Or(thread, ts)), Message: core.MessageID(ts)}
		return nil
	})
	if misshapen(err) {
		p.File = &core.File{Name: "message.md", Data: []byte(strings.ReplaceAll(p.Text, invisible, ""))}
		p.Text = "Slack cannot show this message, so here it is as a file."
		return c.upload(ctx, p)
	}
	return receipt, err
}

// Edit implements core.Chat.
func (c *Chat) Edit(ctx context.Context, id core.MessageID, p core.Post) error {
	return contentOf(p).send(func(options ...slack.MsgOption) error {
		_, ts, _, err := c.api.UpdateMessageContext(ctx, string(p.Thread.Channel.ID), string(id), options...)
		if err == nil && ts == "" {
			return errEmptyAnswer
		}
		return err
	})
}

// errFound ends a search.
var errFound = errors.New("found")

// Find implements core.Chat.
func (c *Chat) Find(ctx context.Context, p core.Post) (core.Receipt, bool, error) {
	self, err := c.identity(ctx)
	if err != nil {
		return core.Receipt{}, false, err
	}
	var receipt core.Receipt
	look := func(m message) error {
		if !isOwn(self, m) || !m.hasKey(p.Key) {
			return nil
		}
		receipt = core.Receipt{Thread: core.ThreadID(m.thread()), Message: core.MessageID(m.TS)}
		return errFound
	}
	search := listing{channel: p.Thread.Channel.ID, thread: stamp(p.Thread.ID), from: p.Since.Add(-clockSkew), keys: true}
	err = c.list(ctx, search, look)
	if codeOf(err) == "thread_not_found" {
		search.thread = ""
		err = c.list(ctx, search, look)
	}
	if errors.Is(err, errFound) {
		return receipt, true, nil
	}
	return core.Receipt{}, false, err
}

func (m message) hasKey(key string) bool {
	return m.Metadata.Payload.Key == key || len(m.Files) > 0 && strings.HasSuffix(m.Files[0].Title, titleMark+key)
}
