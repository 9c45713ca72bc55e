package discord

import (
	"cmp"
	"context"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"baton/core"
)

const plainTitle = "baton"

// threadStart is the body that makes a thread, or with a Message a forum post.
type threadStart struct {
	Name           string    `json:"name"`
	ArchiveMinutes int       `json:"auto_archive_duration"`
	Message        *outgoing `json:"message,omitempty"`
}

func newThreadStart(p core.Post) threadStart {
	return threadStart{Name: cmp.Or(label(p.Title), label(p.Text), plainTitle), ArchiveMinutes: 24 * 60}
}

// Post makes the thread first, if it does not exist yet.
func (c *Chat) Post(ctx context.Context, p core.Post) (core.Receipt, error) {
	r, err := c.post(ctx, p)
	// A title is made of somebody's words, which a server may forbid in a name.
	if hasCode(err, codeAutoModTitle, codeForbiddenName, codeBadForm) {
		p.Title = plainTitle
		return c.post(ctx, p)
	}
	return r, err
}

func (c *Chat) post(ctx context.Context, p core.Post) (core.Receipt, error) {
	parent, err := c.parentOf(ctx, c.api, p.Thread)
	if err != nil {
		return core.Receipt{}, beforeSending(err)
	}
	if p.Thread.ID != "" && !parent.isDirect() && !parent.isForum() {
		if err := c.ensureThread(ctx, parent, p); err != nil {
			return core.Receipt{}, beforeSending(err)
		}
	}
	if !parent.isDirect() && fitsWebhook(p.Sender) {
		id, err := c.postAsAgent(ctx, parent, p)
		if err == nil {
			return receipt(p.Thread, id), nil
		}
		// Only a definite refusal makes a second way safe.
		if outcomeOf(err) != core.Refused || hasCode(err, codeTooLarge, codeAutoMod, codeLinkFilter) {
			return core.Receipt{}, err
		}
	}
	id, err := c.postAsBot(ctx, parent, p)
	if err != nil {
		return core.Receipt{}, err
	}
	return receipt(p.Thread, id), nil
}

func (c *Chat) parentOf(ctx context.Context, a api, t core.Thread) (channel, error) {
	if t.Direct {
		return directChannel(string(t.Channel.ID)), nil
	}
	return c.lookUpChannel(ctx, a, string(t.Channel.ID))
}

// receipt relies on a thread having the id of the message that opens it.
func receipt(t core.Thread, id string) core.Receipt {
	if t.Direct {
		t.ID = core.ThreadID(t.Channel.ID)
	}
	return core.Receipt{Thread: cmp.Or(t.ID, core.ThreadID(id)), Message: core.MessageID(id)}
}

// destination is the channel or thread in which a post lands.
func destination(t core.Thread) string { return cmp.Or(string(t.ID), string(t.Channel.ID)) }

func (c *Chat) ensureThread(ctx context.Context, parent channel, p core.Post) error {
	id := string(p.Thread.ID)
	if _, ok := c.known.channel(id); ok {
		return nil
	}
	err := c.api.call(ctx, http.MethodPost, pathf("/channels/%s/messages/%s/threads", parent.ID, id), newThreadStart(p), nil)
	if err == nil || hasCode(err, codeThreadExists) {
		if _, ok := c.known.channel(id); !ok { // the event, which says more, may have come first
			c.known.setChannel(threadIn(parent, id))
		}
		return nil
	}
	if outcomeOf(err) == core.Refused {
		// A thread can exist without an opening message, or without baton's right to make one.
		if _, lookUp := c.fetchChannel(ctx, c.api, id); !hasCode(lookUp, codeUnknownChannel) {
			return lookUp
		}
	}
	return err
}

func (c *Chat) postAsBot(ctx context.Context, parent channel, p core.Post) (string, error) {
	out := c.marked(p)
	out.Content = namePrefix(p.Sender) + out.Content
	if parent.isForum() && p.Thread.ID == "" {
		start := newThreadStart(p)
		start.Message = &out
		return c.send(ctx, pathf("/channels/%s/threads", parent.ID), start, p)
	}
	out.Nonce, out.EnforceNonce = p.Key, p.Key != ""
	return c.send(ctx, pathf("/channels/%s/messages", destination(p.Thread)), out, p)
}

// send returns the id of what it made.
func (c *Chat) send(ctx context.Context, path string, payload any, p core.Post) (string, error) {
	if p.File != nil {
		payload = upload{payload, p.File}
	}
	var made struct {
		ID      string `json:"id"`
		Content string `json:"content"`
	}
	err := c.api.call(ctx, http.MethodPost, path, payload, &made)
	c.marking.learn(made.Content, markerOf(p.Key))
	return made.ID, err
}

// Edit reopens an archived thread, as a post would.
func (c *Chat) Edit(ctx context.Context, id core.MessageID, p core.Post) error {
	parent, err := c.parentOf(ctx, c.api, p.Thread)
	if err != nil {
		return beforeSending(err)
	}
	in := cmp.Or(string(p.Thread.ID), string(id))
	if parent.isDirect() || in == string(id) && !parent.isForum() {
		in = parent.ID // the opening message stays outside its thread
	}
	edit := func() error {
		return c.api.call(ctx, http.MethodPatch, pathf("/channels/%s/messages/%s", in, string(id)), render(p), nil)
	}
	if err := edit(); !hasCode(err, codeArchived) {
		return err
	}
	if err := c.api.call(ctx, http.MethodPatch, pathf("/channels/%s", in), discordgo.ChannelEdit{Archived: new(false)}, nil); err != nil {
		return beforeSending(err)
	}
	return edit()
}
