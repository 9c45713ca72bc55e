// Package command answers /baton and the buttons. Each command is written
// once, here; the platforms only translate to it.
package command

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/mention"
	"baton/core/schedule"
	"baton/store"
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

// refusal is Markdown that tells the person why nothing was done.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusef(format string, values ...any) error { return refusal(fmt.Sprintf(format, values...)) }

// request is one command by someone who may use the workspace.
type request struct {
	options
	book      schedule.Book
	workspace *core.Workspace
	usable    []*core.Workspace // by this person, from where they are
	team      *core.Team
	store     *store.Store
	chats     map[core.Platform]core.Chat
	pressed   bool // it came from a button, so its answer is private
}

// Command implements core.Inbox.
func (c *Commands) Command(_ context.Context, given core.Command) core.Reply {
	return c.answer(given, false)
}

func (c *Commands) answer(given core.Command, pressed bool) core.Reply {
	reply, err := c.run(given, pressed)
	if err == nil {
		reply.Replace = pressed
		return reply
	}
	_, ours := errors.AsType[refusal](err)
	if _, books := errors.AsType[*schedule.Error](err); ours || books {
		return core.Reply{Text: c.Desk.Secrets.Safe(err.Error())}
	}
	return c.failed(err)
}

func (c *Commands) run(given core.Command, pressed bool) (core.Reply, error) {
	if len(given.Line.Body) > core.MaxMessageBytes {
		return core.Reply{}, refusef("That command is over the limit of %d MB.", core.MaxMessageBytes>>20)
	}
	if given.Name == "" {
		given.Name, given.Options = readLine(given.Line.Body)
	}
	r, err := c.admit(given)
	if err != nil {
		return core.Reply{}, err
	}
	cmd := named(given.Name)
	if cmd == nil {
		return core.Reply{}, refusef("There is no command %s.\n\n%s", quote(given.Name), commandList)
	}
	if _, chosen := r.lookUp(workspaceOption); !chosen && len(r.usable) > 1 && r.get(scheduleOption) != "" {
		return core.Reply{}, refusef("Each of %s numbers its own schedules. Say which: write `/baton in NAME %s …`, or give the option `workspace`.", namesOf(r.usable), cmd.name)
	}
	r.pressed = pressed
	return cmd.run(r)
}

// admit finds the workspace that a command is for, and checks that its author may use it.
func (c *Commands) admit(given core.Command) (*request, error) {
	r := &request{options: given.Options, team: c.Desk.Team(), store: c.Desk.Store, chats: c.Chats}
	usable, err := usableFrom(r.team, given.Origin)
	if err != nil {
		return nil, err
	}
	name, chosen := r.lookUp(workspaceOption)
	agent := strings.TrimLeft(r.get(agentOption), "@＠")
	at := slices.IndexFunc(usable, func(w *core.Workspace) bool {
		if chosen {
			return strings.EqualFold(w.Name, strings.TrimSpace(name))
		}
		return mention.NewRoster(w.Roster()).Lookup(agent) != ""
	})
	if chosen && at < 0 {
		return nil, refusef("You cannot use a workspace %s from here, only %s.", quote(name), namesOf(usable))
	}
	r.workspace, r.usable = usable[max(at, 0)], usable
	r.book = schedule.Book{Desk: c.Desk, Workspace: r.workspace.Name, By: given.Origin}
	return r, nil
}

// usableFrom returns the channel's workspace, or in a direct conversation all that the person may use.
func usableFrom(team *core.Team, from core.Origin) ([]*core.Workspace, error) {
	candidates := team.Workspaces
	if !from.Direct {
		w := team.Owning(from.Channel)
		if from.Channel.Platform == core.Web {
			w = team.Workspace(string(from.Channel.ID))
		}
		if w == nil {
			return nil, refusef("This channel belongs to no workspace. Whoever runs baton can add %s to a workspace's `channels` in its config.", quote(string(from.Channel.ID)))
		}
		candidates = []*core.Workspace{w}
	}
	usable := slices.DeleteFunc(slices.Clone(candidates), func(w *core.Workspace) bool { return !w.Allows(from.Channel.Platform, from.Author) })
	if len(usable) == 0 {
		return nil, refusef("%s Whoever runs baton can add %s to `users` in its config.", notAUser, quote(string(from.Author.ID)))
	}
	return usable, nil
}

func namesOf(workspaces []*core.Workspace) string {
	names := make([]string, len(workspaces))
	for n, w := range workspaces {
		names[n] = markdown.Code(w.Name)
	}
	return strings.Join(names, ", ")
}

func (c *Commands) failed(err error) core.Reply {
	c.Log.Error("a command failed", "error", err)
	return core.Reply{Text: "baton could not use its database, so nothing was done. Its log says why. Try again once that is mended."}
}

// commandButton starts the action of a button that stands for a command, whose line follows.
const commandButton = "/"

// button names the workspace, so that it means the same wherever and whenever it is pressed.
func (r *request) button(label, line string, values ...any) core.Button {
	return core.Button{Label: label, Action: commandButton + `in "` + r.workspace.Name + `" ` + fmt.Sprintf(line, values...)}
}

// turnPage returns the buttons to a page's neighbours. line lacks only the page.
func (r *request) turnPage(line string, page int, more bool) (row []core.Button) {
	if page > 1 {
		row = append(row, r.button("Previous", "%s page %d", line, page-1))
	}
	if more {
		row = append(row, r.button("Next", "%s page %d", line, page+1))
	}
	return row
}

// private is a reply of lines, with those rows of buttons that have any.
func private(lines []string, rows ...[]core.Button) core.Reply {
	return core.Reply{Text: strings.Join(lines, "\n"), Rows: slices.DeleteFunc(rows, func(row []core.Button) bool { return len(row) == 0 })}
}

// plain is someone's words on one line, as Markdown that shows them as they are.
func plain(text string, maxRunes int) string { return markdown.Escape(markdown.Line(text, maxRunes)) }

func quote(typed string) string { return markdown.Code(markdown.Line(typed, 60)) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
