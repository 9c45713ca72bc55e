// Package ask puts a question to baton from a terminal, and follows it to its
// end. Answers go to one stream and everything else to another, each once.
package ask

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"baton/adapters/web/api"
	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
)

// ErrCutOff is matched by the error for a baton that did not answer. Put can be called again.
var ErrCutOff = errors.New("no connection")

const (
	stopWithin   = 5 * time.Second
	progressRoom = 76 // characters: a line that wraps cannot be redrawn
)

// Question is one message, and how far its answers have been shown.
type Question struct {
	Workspace string
	Issue     int // 0 opens one
	Body      string

	Answers  io.Writer
	Notes    io.Writer
	Keyboard io.Reader // nil unless a person is watching Notes

	key      string
	client   atomic.Pointer[api.Client]
	accepted *api.Accepted
	shown    map[string]bool
	answered bool
	reading  bool
	approval atomic.Pointer[[]core.Button] // the one that the next line typed answers
}

// Put sends the question if it has not been sent, and returns when its issue is
// at rest: nil if all that it called has succeeded. When ctx ends, the agents are
// stopped. hasDashboard says whether someone else could answer an approval.
func (q *Question) Put(ctx context.Context, client *api.Client, hasDashboard bool) error {
	if q.key == "" {
		q.key, q.shown = rand.Text(), map[string]bool{}
	}
	q.client.Store(client)
	// A comment that was stored must be known to have been, or it could not be stopped.
	accepted, err := client.Submit(context.WithoutCancel(ctx), q.Workspace, q.Issue, q.key, api.Message{Body: q.Body, Direct: true})
	if err != nil {
		return cutOff(err)
	}
	if q.accepted == nil {
		q.accepted = &accepted
	}

	var thread api.Thread
	err = client.Follow(ctx, accepted.Issue.Path, func() (done bool, err error) {
		if thread, err = q.read(ctx); err == nil {
			err = q.show(ctx, thread, hasDashboard)
		}
		return !thread.Issue.Busy, err
	})
	q.progress("")
	switch {
	case ctx.Err() != nil:
		return q.stop(context.WithoutCancel(ctx))
	case err != nil:
		return cutOff(err)
	case q.Keyboard != nil:
		fmt.Fprintf(q.Notes, "\nGo on with: baton ask -w %s -i %d …\n", thread.Issue.Workspace, thread.Issue.Number)
	}
	return q.outcome(thread)
}

// unwritten is a failure to print, which another baton would not mend.
type unwritten struct{ error }

func cutOff(err error) error {
	_, refused := errors.AsType[*api.Error](err)
	if _, local := errors.AsType[unwritten](err); refused || local {
		return err
	}
	return fmt.Errorf("%w: %w", ErrCutOff, err)
}

func (q *Question) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopWithin)
	defer cancel()
	client, path := q.client.Load(), q.accepted.Issue.Path
	err := client.Act(ctx, path, api.Act{Control: core.Stop})
	if err == nil {
		err = client.Follow(ctx, path, func() (bool, error) {
			thread, err := client.Thread(ctx, path, "")
			return !thread.Issue.Busy, err
		})
	}
	if err != nil {
		return fmt.Errorf("interrupted: %w", err)
	}
	return fmt.Errorf("interrupted; #%d is stopped", q.accepted.Issue.Number)
}

func (q *Question) isOwn(e api.Entry) bool { return e.ID == q.accepted.Entry.ID }

// read returns the thread, back to the question at least.
func (q *Question) read(ctx context.Context) (api.Thread, error) {
	client, path := q.client.Load(), q.accepted.Issue.Path
	thread, err := client.Thread(ctx, path, "")
	for err == nil && thread.Next != "" && !slices.ContainsFunc(thread.Entries, q.isOwn) {
		var older api.Thread
		older, err = client.Thread(ctx, path, thread.Next)
		thread.Entries, thread.Next = append(older.Entries, thread.Entries...), older.Next
	}
	return thread, err
}

func (q *Question) show(ctx context.Context, thread api.Thread, hasDashboard bool) error {
	var chain []string
	for _, e := range thread.Entries[slices.IndexFunc(thread.Entries, q.isOwn)+1:] {
		for _, r := range e.Runs {
			if r.EndedAt.IsZero() {
				chain = append(chain, strings.TrimSpace(r.Agent+" "+r.Words+"  "+r.Step))
			}
		}
		if q.shown[e.ID] && q.Keyboard != nil && press(e.Buttons, issue.Allow) != "" {
			return nil // what follows waits, so that the next line typed answers this
		}
		if q.shown[e.ID] || e.Kind != string(core.ByAgent) && e.Kind != api.Notice && e.Kind != api.Upload {
			continue
		}
		text, err := q.client.Load().Text(ctx, e)
		if err != nil {
			return err
		}
		q.progress("")
		if err := q.print(e, strings.TrimSpace(markdown.Clean(text))); err != nil {
			return unwritten{err}
		}
		if q.shown[e.ID] = true; press(e.Buttons, issue.Allow) != "" {
			if q.approve(ctx, e.Buttons, hasDashboard); q.Keyboard != nil {
				return nil
			}
		}
	}
	if waiting := thread.Issue.Status == core.Waiting; !waiting && len(chain) > 0 {
		q.progress(fmt.Sprintf("#%d · %s", thread.Issue.Number, strings.Join(chain, " → ")))
	}
	return nil
}

func (q *Question) print(e api.Entry, text string) (err error) {
	switch e.Kind {
	case api.Upload:
		fmt.Fprintf(q.Notes, "%s made the file %q. It is in the dashboard, on #%d.\n", e.Author, e.Files[0].Name, q.accepted.Issue.Number)
	case api.Notice:
		// What a control such as diff brings is the answer.
		if q.accepted.Entry.Decision.Control != "" && e.Run == 0 {
			_, err = fmt.Fprintln(q.Answers, text)
		} else {
			fmt.Fprintln(q.Notes, text)
		}
	default:
		if q.answered {
			fmt.Fprintln(q.Answers)
		}
		if q.answered = true; q.Keyboard != nil {
			fmt.Fprintf(q.Notes, "\x1b[1m%s\x1b[m\n", e.Author)
		}
		if _, err = fmt.Fprintln(q.Answers, text); e.Footer != "" {
			fmt.Fprintln(q.Notes, markdown.Clean(e.Footer))
		}
	}
	return err
}

func (q *Question) progress(line string) {
	if q.Keyboard != nil {
		fmt.Fprintf(q.Notes, "\r\x1b[K\x1b[2m%s\x1b[m", markdown.Line(markdown.Clean(line), progressRoom))
	}
}

func (q *Question) approve(ctx context.Context, buttons []core.Button, hasDashboard bool) {
	switch {
	case q.Keyboard != nil:
		fmt.Fprintln(q.Notes, "Allow it? Type y (yes), a (always on this issue) or n, then Enter.")
		if q.approval.Store(&buttons); !q.reading {
			q.reading = true
			go q.readKeyboard(ctx) // a read from a terminal cannot be called off, so it ends with the process
		}
	case hasDashboard:
		fmt.Fprintf(q.Notes, "Answer it at %s%s\n", q.client.Load().Base, q.accepted.Issue.Path)
	default:
		fmt.Fprintln(q.Notes, "Denied, as there is no terminal to ask on and no dashboard.")
		q.answer(ctx, buttons, issue.Deny)
	}
}

func (q *Question) readKeyboard(ctx context.Context) {
	for lines := bufio.NewScanner(q.Keyboard); lines.Scan(); {
		verb := issue.Deny
		switch strings.ToLower(strings.TrimSpace(lines.Text())) {
		case "y", "yes":
			verb = issue.Allow
		case "a", "always":
			verb = issue.AllowForIssue
		}
		if buttons := q.approval.Swap(nil); buttons != nil {
			q.answer(ctx, *buttons, verb)
		}
	}
}

func (q *Question) answer(ctx context.Context, buttons []core.Button, verb issue.Verb) {
	if err := q.client.Load().Act(ctx, q.accepted.Issue.Path, api.Act{Action: press(buttons, verb)}); err != nil {
		fmt.Fprintln(q.Notes, err)
	}
}

// press returns the action of the button with that verb, or "".
func press(buttons []core.Button, verb issue.Verb) string {
	for _, b := range buttons {
		if action, _ := issue.ParseAction(b.Action); action.Verb == verb {
			return b.Action
		}
	}
	return ""
}

func (q *Question) outcome(thread api.Thread) error {
	asked, ran := q.accepted.Entry, false
	control := asked.Decision.Control
	if control != "" && control != core.Retry && control != core.Continue {
		return nil
	}
	for _, e := range thread.Entries {
		for _, r := range e.Runs {
			earlier := e.At.Before(asked.At)
			switch {
			case r.Retried || earlier && r.EndedAt.Before(asked.At):
			case r.State == core.Succeeded:
				ran = true
			default:
				return fmt.Errorf("#%d: %s %s", thread.Issue.Number, r.Agent, r.Words)
			}
		}
	}
	if !ran {
		return fmt.Errorf("#%d: no agent ran", thread.Issue.Number)
	}
	return nil
}
