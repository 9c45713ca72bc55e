// Package intake takes messages in. One transaction stores a comment, records
// what it calls and queues the runs, and only then does Receive return, so
// what has been acknowledged is never lost and a repeat starts nothing.
package intake

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/route"
	"baton/store"
)

// Intake is the message half of core.Inbox.
type Intake struct {
	desk       *issue.Desk
	chats      map[core.Platform]core.Chat
	workspaces core.Workspaces
	data       core.DataDir
	log        *slog.Logger
	readers    map[core.Platform]*reader
}

// New returns an Intake for the chats, and notes baton's very first start on each.
func New(desk *issue.Desk, chats map[core.Platform]core.Chat, workspaces core.Workspaces, data core.DataDir, log *slog.Logger) (*Intake, error) {
	in := &Intake{desk: desk, chats: chats, workspaces: workspaces, data: data, log: log, readers: map[core.Platform]*reader{}}
	return in, desk.Do(func(c *issue.Change) error {
		for platform, chat := range chats {
			bookmark, err := c.OpenBookmark(platform, store.At(c.Now))
			if err != nil {
				return err
			}
			in.readers[platform] = newReader(chat, bookmark)
		}
		return nil
	})
}

// CatchUp reads what was missed, whenever something may have been, until ctx ends.
func (in *Intake) CatchUp(ctx context.Context) {
	var wg sync.WaitGroup
	for _, r := range in.readers {
		wg.Go(func() { in.catchUp(ctx, r) })
	}
	wg.Wait()
}

// LookBack has CatchUp read what another baton may have been sent, and lost.
func (in *Intake) LookBack() {
	for platform, r := range in.readers {
		if in.Connection(platform) == nil {
			r.openGap()
		}
	}
}

// RunErrands does the issues' errands, until ctx ends.
func (in *Intake) RunErrands(ctx context.Context) { in.runErrands(ctx, in.doErrands) }

// Receive implements core.Inbox.
func (in *Intake) Receive(_ context.Context, m core.Message) error {
	r := in.readers[m.Thread.Channel.Platform]
	err := in.desk.Do(func(c *issue.Change) error {
		if r.behind() {
			if early, err := stopsAnUnreadCall(c, m); early || err != nil {
				c.AfterCommit(r.openGap) // it is read again, after what it is meant to stop
				return err
			}
		}
		r.advance(c, m.SentAt)
		return in.take(c, m)
	})
	if err != nil {
		in.log.Error("could not store a message; it is not acknowledged, and will be read again",
			"platform", m.Thread.Channel.Platform, "message", m.ID, "error", err)
		r.openGap()
	}
	return err
}

// Delete implements core.Inbox.
func (in *Intake) Delete(_ context.Context, channel core.Channel, id core.MessageID) error {
	err := in.desk.Do(func(c *issue.Change) error {
		comment, err := c.CommentFrom(store.Source{Platform: channel.Platform, Channel: channel.ID, Message: id})
		if err != nil || comment == nil {
			return err
		}
		i, err := c.Load(comment.IssueID)
		if err != nil {
			return err
		}
		return i.Retract(comment)
	})
	if err != nil {
		in.log.Error("could not store a deletion", "platform", channel.Platform, "message", id, "error", err)
	}
	return err
}

var tooLong = fmt.Sprintf("That message is over the limit of %d MB, so nothing was started. Attach the text as a file instead.", core.MaxMessageBytes>>20)

func (in *Intake) take(c *issue.Change, m core.Message) error {
	comment, err := c.CommentFrom(sourceOf(m))
	if err != nil || comment != nil && isRepeat(comment, m) {
		return err
	}
	row, err := issueFor(c, m)
	if err != nil {
		return err
	}
	oversize := len(m.Text.Body) > core.MaxMessageBytes
	m.Text = in.storable(m.Text)
	w := workspaceFor(c.Team, row, m)
	if w == nil {
		return refuse(c, m, noWorkspace(m))
	}
	if row != nil && row.Workspace != w.Name {
		row = nil // the channel has moved to another workspace
	}

	kind := issue.KindOf(w, m.Thread.Channel.Platform, m.Author)
	d := issue.Decide(w, row, m.Text, m.Thread.Direct)
	asks := len(d.Calls) > 0 || d.Control != "" || len(d.Offers) > 0 && kind == core.ByPerson
	if asks {
		refused, err := c.Refusal(sourceOf(m), store.At(m.EditedAt))
		if err != nil || refused != nil {
			return err
		}
		var why *excuse
		switch {
		case kind == core.ByOutsider:
			why = notAUser(w, m)
		case oversize:
			why = &excuse{text: tooLong}
		case row == nil && d.Control != "" && (d.Control != core.Why || m.Opens):
			why = &excuse{text: fmt.Sprintf("There is no issue here yet. Write `@baton %s` in the thread of one.", d.Control)}
		}
		if why != nil {
			if err := refuse(c, m, why); err != nil {
				return err
			}
			d, asks = issue.Disallow(d), false
		}
	}
	if kind == core.ByOutsider {
		d = issue.Disallow(d)
	}

	var i *issue.Issue
	switch {
	case comment != nil && (row == nil || comment.IssueID != row.ID):
		return nil // it belongs to an issue that this channel no longer has
	case comment != nil && comment.EditedAt == store.At(m.EditedAt) && !asks:
		return nil // it was fetched as context, and agents that have read it need not again
	case row != nil:
		i, err = c.Adopt(row)
	case asks:
		var overtaken bool
		if overtaken, err = c.HadTalk(m.Thread); err == nil {
			i, err = c.Open(w, store.Issue{Title: issue.Title(m.Text, d, m.Files), Place: store.PlaceOf(m.Thread), NeedsHistory: overtaken || mayHaveCompany(m)})
		}
	default:
		if !m.Opens {
			c.NoteTalk(m.Thread)
		}
		return nil
	}
	if err != nil {
		return err
	}
	if comment != nil {
		comment.Kind, comment.EditedAt = kind, store.At(m.EditedAt)
		if err := i.Reword(comment, m.Text, issue.Title(m.Text, d, m.Files)); err != nil {
			return err
		}
		return i.Take(comment, d, m.Author)
	}
	return i.Take(commentOf(m, kind), d, m.Author, m.Files...)
}

// issueFor returns the issue that a message belongs to, or nil. Of several in
// one direct conversation, a control is meant for the one that is at work.
func issueFor(c *issue.Change, m core.Message) (*store.Issue, error) {
	if m.Thread.Direct && route.Decide(m.Text, route.Context{Direct: true}).Control != "" {
		if busy, err := c.BusyIssueIn(m.Thread); busy != nil || err != nil {
			return busy, err
		}
	}
	return c.IssueIn(m.Thread)
}

// mayHaveCompany reports whether m's thread can hold other messages already.
func mayHaveCompany(m core.Message) bool { return !m.Opens || !m.EditedAt.IsZero() && !m.Thread.Direct }

// isRepeat reports whether m brings nothing new. A comment that was only
// fetched as context has yet to be routed.
func isRepeat(stored *store.Comment, m core.Message) bool {
	edited := store.At(m.EditedAt)
	return stored.Deleted || edited < stored.EditedAt || edited == stored.EditedAt && stored.Decision != nil
}

// storable masks a text, and cuts it at the limit.
func (in *Intake) storable(t core.Text) core.Text {
	if len(t.Body) > core.MaxMessageBytes {
		t.Body = markdown.Head(t.Body, core.MaxMessageBytes)
		var marks []core.Mark
		for _, mark := range t.Marks {
			if mark.End = min(mark.End, len(t.Body)); mark.Start < mark.End {
				marks = append(marks, mark)
			}
		}
		t.Marks = marks
	}
	return t.Map(in.desk.Secrets.Safe)
}

// workspaceFor returns the workspace that a message is for, or nil. A direct
// conversation goes to the first that its author may use, unless it names an
// agent that only a later one has.
func workspaceFor(team *core.Team, on *store.Issue, m core.Message) *core.Workspace {
	if !m.Thread.Direct {
		return team.Owning(m.Thread.Channel)
	}
	candidates := team.Workspaces
	if on != nil && team.Workspace(on.Workspace) != nil {
		candidates = append([]*core.Workspace{team.Workspace(on.Workspace)}, candidates...)
	}
	var first *core.Workspace
	for _, w := range candidates {
		if !w.Allows(m.Thread.Channel.Platform, m.Author) {
			continue
		}
		if len(issue.Decide(w, nil, m.Text, false).Calls) > 0 {
			return w
		}
		if first == nil {
			first = w
		}
	}
	return first
}

func sourceOf(m core.Message) store.Source {
	return store.Source{Platform: m.Thread.Channel.Platform, Channel: m.Thread.Channel.ID, Message: m.ID}
}

func commentOf(m core.Message, kind core.AuthorKind) *store.Comment {
	c := &store.Comment{
		Source: sourceOf(m), Kind: kind, AuthorID: m.Author.ID, Author: m.Author.Name,
		SentAt: store.At(m.SentAt), EditedAt: store.At(m.EditedAt),
	}
	c.SetText(m.Text)
	return c
}
