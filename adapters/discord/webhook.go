package discord

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"baton/core"
)

// refusalMemory is how long baton does without a webhook that it was refused.
// Asking before each post would count towards a ban.
const refusalMemory = 5 * time.Minute

var forbiddenName = regexp.MustCompile(`(?i)clyde|discord|^everyone$|^here$`)

func fitsWebhook(name string) bool {
	return name != "" && utf16Len(name) <= 80 && !forbiddenName.MatchString(name)
}

type webhook struct {
	ID            string `json:"id"`
	Token         string `json:"token"`
	ApplicationID string `json:"application_id"`

	refusal   error
	refusedAt time.Time
}

// webhooks holds baton's one webhook of each channel, which all agents share.
type webhooks struct {
	byChannel sync.Map // of webhook
	ids       sync.Map
	finding   singleflight.Group
}

func (w *webhooks) owns(id string) bool {
	_, ok := w.ids.Load(id)
	return ok
}

// postAsAgent replaces a webhook that somebody has deleted, once.
func (c *Chat) postAsAgent(ctx context.Context, parent channel, p core.Post) (id string, err error) {
	out := c.marked(p)
	out.Username = p.Sender
	query := "?wait=true" // or else Discord may lose the post in silence
	if p.Thread.ID != "" {
		query += pathf("&thread_id=%s", string(p.Thread.ID))
	} else if parent.isForum() {
		out.ThreadName = newThreadStart(p).Name
	}
	for range 2 {
		var hook webhook
		if hook, err = c.webhookOf(ctx, parent.ID); err != nil {
			return "", beforeSending(err)
		}
		id, err = c.send(ctx, pathf("/webhooks/%s/%s", hook.ID, hook.Token)+query, out, p)
		if !hasCode(err, codeUnknownWebhook, codeBadWebhookToken) {
			break
		}
		c.hooks.byChannel.CompareAndDelete(parent.ID, hook)
	}
	return id, err
}

func (c *Chat) webhookOf(ctx context.Context, channelID string) (webhook, error) {
	found, err, _ := c.hooks.finding.Do(channelID, func() (any, error) {
		if cached, ok := c.hooks.byChannel.Load(channelID); ok {
			if hook := cached.(webhook); hook.refusal == nil || time.Since(hook.refusedAt) < refusalMemory {
				return hook, hook.refusal
			}
		}
		hook, err := c.findOrMakeWebhook(ctx, channelID)
		switch {
		case err == nil:
			c.hooks.ids.Store(hook.ID, true)
			c.hooks.byChannel.Store(channelID, hook)
		case outcomeOf(err) == core.Refused:
			c.log.Warn("no webhook, so agents post under the bot's name", "channel", channelID, "error", err)
			c.hooks.byChannel.Store(channelID, webhook{refusal: err, refusedAt: time.Now()})
		}
		return hook, err
	})
	return found.(webhook), err
}

func (c *Chat) findOrMakeWebhook(ctx context.Context, channelID string) (webhook, error) {
	self, err := c.identify(ctx, c.api)
	if err != nil {
		return webhook{}, err
	}
	path := pathf("/channels/%s/webhooks", channelID)
	var all []webhook
	if err := c.api.get(ctx, path, &all); err != nil {
		return webhook{}, err
	}
	// Buttons work only on a webhook that this application made.
	if i := slices.IndexFunc(all, func(w webhook) bool { return w.ApplicationID == self.application && w.Token != "" }); i >= 0 {
		return all[i], nil
	}
	var made webhook
	err = c.api.call(ctx, http.MethodPost, path, map[string]string{"name": "baton"}, &made)
	return made, err
}
