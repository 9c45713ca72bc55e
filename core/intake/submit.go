package intake

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/store"
)

// Submission is a comment by baton's owner: from the dashboard, the API or a terminal.
type Submission struct {
	Workspace string
	Number    int            // of the issue to go on with; 0 opens one
	Channel   core.ChannelID // the chat channel to open it in; "" keeps it on the web
	Key       string         // if not empty, a repeat with the same Key stores nothing
	Author    string
	Body      string            // Markdown
	Files     []core.Attachment // in the Spool
	Direct    bool              // if it names no agent, it calls the last one or the lead; a new issue always does
}

// Spool holds the files of Submissions, for as long as other uploads are kept.
func Spool(data core.DataDir) string { return filepath.Join(data.Uploads(0), "web") }

// SpoolRef is a new place in the Spool: a folder, and in it the name that a chat is shown.
func SpoolRef(name string) string { return filepath.Join(rand.Text(), fileName(name)) }

// Submitted is a Submission as stored.
type Submitted struct {
	Issue    *store.Issue
	Comment  *store.Comment
	Repeated bool
}

// Rejection is a Submission that cannot be taken. It names the cause and the cure.
type Rejection string

func (r Rejection) Error() string { return string(r) }

// Rejections that a caller may need to tell from the rest.
var (
	ErrTooLong   = Rejection(tooLong)
	ErrKeyReused = Rejection("That idempotency key was used for another request. Give each request a key of its own.")
)

// Owner is whoever has proved access to baton's machine. It has no id, so no chat tries to ping it.
func Owner(name string) core.Author {
	return core.Author{Name: markdown.Line(name, 80), Member: true, Owner: true}
}

// Submit stores a comment and starts what it calls, in one transaction. On an
// issue that lives in a chat, the thread is shown the comment and its files too.
func (in *Intake) Submit(s Submission) (done Submitted, err error) {
	if len(s.Body) > core.MaxMessageBytes {
		return done, ErrTooLong
	}
	m := core.Message{
		Thread: core.Thread{Channel: core.Channel{Platform: core.Web, ID: core.ChannelID(s.Workspace)}},
		ID:     core.MessageID(cmp.Or(s.Key, rand.Text())), Author: Owner(s.Author), Text: in.textOf(s), Files: s.Files,
	}
	if strings.TrimSpace(m.Text.Body) == "" && len(s.Files) == 0 {
		return done, Rejection("The message is empty. Write what you want done.")
	}
	err = in.desk.Do(func(c *issue.Change) error {
		if done.Comment, err = c.CommentFrom(sourceOf(m)); err != nil {
			return err
		}
		if done.Repeated = done.Comment != nil; done.Repeated {
			done.Issue, err = c.Issue(done.Comment.IssueID)
			if err == nil && (done.Comment.Body != m.Text.Body || !s.isFor(done.Issue)) {
				return ErrKeyReused
			}
			return err
		}

		w, row, d, err := decideOn(c.Team, c.Queries, s, m.Text)
		if err != nil {
			return err
		}
		var i *issue.Issue
		echo := store.MirrorPost
		if row != nil {
			i, err = c.Adopt(row)
		} else {
			i, err = in.open(c, w, s.Channel, issue.Title(m.Text, d, m.Files))
			echo = store.OpeningPost
		}
		if err != nil {
			return err
		}
		if i.Platform != core.Web {
			i.Post(&store.Post{Kind: echo, Body: mirror(m)})
			for _, f := range m.Files {
				i.Post(&store.Post{Kind: store.MirrorPost, File: filepath.Join(Spool(in.data), f.Ref)})
			}
		}
		m.SentAt = c.Now
		done.Issue, done.Comment = i.Issue, commentOf(m, core.ByPerson)
		return i.Take(done.Comment, d, m.Author, m.Files...)
	})
	return done, err
}

func (s Submission) isFor(i *store.Issue) bool {
	if s.Number != 0 {
		return s.Number == i.Number
	}
	return i.Channel == cmp.Or(s.Channel, core.ChannelID(s.Workspace))
}

// Preview returns what s would start if it were submitted now, and the text that the spans refer to.
func (in *Intake) Preview(s Submission) (core.Text, core.Decision, error) {
	if len(s.Body) > core.MaxMessageBytes {
		return core.Text{}, core.Decision{}, ErrTooLong
	}
	text := in.textOf(s)
	_, _, d, err := decideOn(in.desk.Team(), in.desk.Store.Queries, s, text)
	return text, d, err
}

func (in *Intake) textOf(s Submission) core.Text {
	return in.storable(core.Text{Body: s.Body, Dialect: core.Markdown})
}

func decideOn(team *core.Team, q store.Queries, s Submission, text core.Text) (w *core.Workspace, row *store.Issue, d core.Decision, err error) {
	if w = team.Workspace(s.Workspace); w == nil {
		return nil, nil, d, Rejection(fmt.Sprintf("The config has no workspace %q.", s.Workspace))
	}
	if s.Number != 0 {
		if row, err = q.IssueNumbered(w.Name, s.Number); row == nil {
			return nil, nil, d, cmp.Or[error](err, Rejection(fmt.Sprintf("The workspace %s has no issue #%d.", w.Name, s.Number)))
		}
	}
	if d = issue.Decide(w, row, text, s.Direct || row == nil); row == nil && d.Control != "" {
		err = Rejection(fmt.Sprintf("There is no issue here yet. Write `@baton %s` on one.", d.Control))
	}
	return w, row, d, err
}

// open adds an issue on the web, or in a chat channel, where its thread is yet to be made.
func (in *Intake) open(c *issue.Change, w *core.Workspace, channel core.ChannelID, title string) (*issue.Issue, error) {
	place := store.Place{Platform: core.Web, Channel: core.ChannelID(w.Name), Thread: core.ThreadID(rand.Text())}
	if channel != "" {
		at := slices.IndexFunc(w.Channels, func(c core.Channel) bool { return c.ID == channel })
		if at < 0 {
			return nil, Rejection(fmt.Sprintf("The channel %q is not among the channels of the workspace %s. Add it in the config.", channel, w.Name))
		}
		if place = store.PlaceOf(core.Thread{Channel: w.Channels[at]}); in.chats[place.Platform] == nil {
			return nil, Rejection(fmt.Sprintf("baton is not connected to %s. Set its tokens, and start `baton serve`.", place.Platform))
		}
	}
	return c.Open(w, store.Issue{Title: title, Place: place})
}

func mirror(m core.Message) string {
	heading := []string{fmt.Sprintf("**%s** wrote from outside the chat", markdown.Escape(m.Author.Name))}
	for _, f := range m.Files {
		heading = append(heading, "with "+markdown.Code(markdown.Line(f.Name, longestFileName)))
	}
	return strings.Join(heading, ", ") + ":\n\n" + m.Text.Body
}

// RunWebErrands is RunErrands for a baton that is connected to no chat: the errands of
// chat issues are left for one that is.
func (in *Intake) RunWebErrands(ctx context.Context) {
	in.runErrands(ctx, func(ctx context.Context, id core.IssueID) error {
		row, err := in.desk.Store.Issue(id)
		if err != nil || row.Platform != core.Web {
			return err
		}
		return in.doErrands(ctx, id)
	})
}
