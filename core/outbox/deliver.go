package outbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/core/markdown"
	"baton/store"
)

const (
	mostParts = 4
	// splitBytes is more than four parts of any platform hold, so the rest need not be split.
	splitBytes = 256 << 10

	secondLookAfter = time.Second     // a post may not be readable the moment it lands
	fileLookAfter   = 5 * time.Second // Slack shows an upload only when it has processed it
	mostUnknowns    = 20              // failures of one post, while its thread can be read
	clockSkew       = 5 * time.Minute
	shutdownGrace   = time.Second // for a post that is on its way
)

// deliver sends the rest of a post and records each part. It returns early only when ctx ends.
func (o *Outbox) deliver(ctx context.Context, l *letter) {
	parts, err := o.compose(ctx, l)
	if l.to.ID == "" && l.Kind != store.OpeningPost {
		err = errors.New("its thread could not be opened")
	}
	inDoubt := o.inDoubt[l.ID]
	for err == nil && ctx.Err() == nil && l.State == store.Pending {
		var receipt core.Receipt
		if l.PartsSent < len(parts) {
			part := parts[l.PartsSent]
			part.Thread = l.to
			if receipt, err = o.send(ctx, l, part, inDoubt); err != nil {
				break
			}
			l.PartsSent, l.Message, inDoubt = l.PartsSent+1, receipt.Message, false
		}
		if l.PartsSent >= len(parts) {
			l.State = store.Sent
		}
		o.record(ctx, l, receipt)
	}
	if err != nil && ctx.Err() == nil {
		o.refuse(ctx, l, err)
	}
}

// compose turns a post into the messages that carry it.
func (o *Outbox) compose(ctx context.Context, l *letter) ([]core.Post, error) {
	body, buttons := l.Body, l.Buttons
	if l.Kind == store.StatusPost {
		status, ok := o.status(ctx, l)
		if !ok {
			return nil, ctx.Err()
		}
		body, buttons = status.text, status.buttons
		if status.final() && !o.inDoubt[l.ID] {
			l.ShownRevision = l.Revision
		}
	}

	body = o.Desk.Secrets.Hide(markdown.Clean(body))
	var parts []core.Post
	for _, text := range l.chat.Split(markdown.Head(body, splitBytes)) {
		parts = append(parts, core.Post{Text: text})
	}
	upload := func(name string, data []byte, caption string) {
		parts = append(parts, core.Post{Text: l.chat.Split(caption)[0], File: &core.File{Name: name, Data: data}})
	}
	switch {
	case l.File != "":
		data, err := o.readFile(ctx, l)
		if err != nil {
			return nil, fmt.Errorf("the file %s is gone", filepath.Base(l.File))
		}
		upload(filepath.Base(l.File), data, markdown.Code(filepath.Base(l.File)))
	case l.Kind == store.NoticePost && l.RunID != 0: // what a person is to approve or retry is shown whole
	case len(parts) > mostParts || len(body) > splitBytes:
		parts = parts[:min(len(parts), 1)]
		name := "answer.md"
		if l.Kind == store.DiffPost {
			name = "diff.md"
		}
		upload(name, []byte(body), "That was the beginning. The whole text is in this file.")
	case len(parts) == 0:
		parts = []core.Post{{Text: l.chat.Split("(nothing that can be shown)")[0]}}
	}

	for n := range parts {
		part := &parts[n]
		part.Key, part.Since, part.Sender = l.key(n), l.QueuedAt.Time().Add(-clockSkew), l.Sender
		part.Title = l.title()
	}
	last := len(parts) - 1
	if parts[last].File != nil {
		last = 0 // not every platform can put buttons on a file
	}
	parts[last].Buttons, parts[last].Notify = buttons, l.Notify
	return parts, nil
}

// readFile outlasts a database that is away, where the file may be kept.
func (o *Outbox) readFile(ctx context.Context, l *letter) (data []byte, err error) {
	lane.Persist(ctx, l.log, "reading a file", func() error {
		data, err = o.Desk.Store.ReadCopy(o.Data.Upload(l.File))
		if errors.Is(err, fs.ErrNotExist) || !o.Desk.Store.Shared() {
			return nil
		}
		return err
	})
	return data, err
}

func (l *letter) title() string {
	if l.issue == nil {
		return "baton"
	}
	return fmt.Sprintf("#%d %s", l.issue.Number, l.issue.Title)
}

// send gets one message into the chat, once. It fails only for good, or when ctx ends.
func (o *Outbox) send(ctx context.Context, l *letter, p core.Post, inDoubt bool) (receipt core.Receipt, err error) {
	// A post that is cut off by a shutdown would have to be looked for at the next start.
	sendCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })()

	for n, unknowns := 0, 0; ; n++ {
		if inDoubt {
			var found bool
			if receipt, found, err = o.lookFor(ctx, l, p); found {
				return receipt, nil
			}
			inDoubt = err != nil
		}
		if !inDoubt {
			err = o.posting.pass(ctx, l.to.Channel, func() (err error) {
				receipt, err = l.chat.Post(sendCtx, p)
				return err
			})
			if err == nil {
				return receipt, nil
			}
			if inDoubt = lane.OutcomeOf(err) == core.Unknown; inDoubt {
				unknowns++
			}
		}
		if lane.OutcomeOf(err) == core.Refused || unknowns > mostUnknowns || ctx.Err() != nil {
			return receipt, err
		}
		pause := lane.Backoff(n, err)
		if !isRateLimit(err) {
			l.log.Warn("a post failed; will try again", "in", pause, "cause", err)
		}
		if !lane.Sleep(ctx, pause) {
			return receipt, ctx.Err()
		}
	}
}

func (o *Outbox) lookFor(ctx context.Context, l *letter, p core.Post) (receipt core.Receipt, found bool, err error) {
	look := func() (err error) {
		receipt, found, err = l.chat.Find(ctx, p)
		return err
	}
	if err = o.posting.pass(ctx, l.to.Channel, look); err != nil || found {
		return receipt, found, err
	}
	pause := secondLookAfter
	if p.File != nil {
		pause = fileLookAfter
	}
	if !lane.Sleep(ctx, pause) {
		return receipt, false, ctx.Err()
	}
	err = o.posting.pass(ctx, l.to.Channel, look)
	return receipt, found, err
}

func (o *Outbox) record(ctx context.Context, l *letter, receipt core.Receipt) {
	opened := l.to.ID == ""
	if opened {
		l.to.ID = receipt.Thread
	}
	lane.Persist(ctx, l.log, "recording a post", func() error {
		return o.Desk.Store.Write(func(tx *store.Tx) error {
			tx.SaveDelivery(l.Post)
			if opened {
				tx.SetThread(l.IssueID, l.to.ID)
			}
			// It may have been revised while it was on its way.
			if l.State == store.Sent && (l.Kind == store.StatusPost || len(l.Buttons) > 0 || l.Revision > 0) {
				tx.Notify(store.PostRevised, int64(l.ID))
			}
			return nil
		})
	})
}

// refuse records that a post will never be sent, and says so in the thread if that may still work.
func (o *Outbox) refuse(ctx context.Context, l *letter, cause error) {
	l.State, l.Problem = store.Refused, o.Desk.Secrets.Safe(cause.Error())
	l.log.Error("a post was refused, and is not tried again", "kind", l.Kind, "cause", cause)
	lane.Persist(ctx, l.log, "recording a refusal", func() error {
		return o.Desk.Do(func(c *issue.Change) error {
			c.SaveDelivery(l.Post)
			if l.Sender == "" && l.Kind != store.DiffPost || l.to.ID == "" {
				return nil
			}
			i, err := c.Load(l.IssueID)
			if err != nil {
				return err
			}
			what := markdown.Escape(l.Sender) + "'s answer"
			if l.File != "" {
				what = markdown.Code(filepath.Base(l.File))
			} else if l.Kind == store.DiffPost {
				what = "The diff"
			}
			i.Say(fmt.Sprintf("%s could not be posted in full, but baton has kept it: %s", what, markdown.Escape(l.Problem)))
			return nil
		})
	})
}

func (l *letter) key(part int) string { return fmt.Sprint(l.Nonce, part) }
