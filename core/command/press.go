package command

import (
	"context"
	"strings"

	"baton/core"
	"baton/core/issue"
)

// Press implements core.Inbox.
func (c *Commands) Press(_ context.Context, p core.Press) core.Reply {
	if line, ok := strings.CutPrefix(p.Action, commandButton); ok {
		return c.answer(core.Command{Origin: p.Origin, Line: core.Text{Body: line}}, true)
	}
	action, ok := issue.ParseAction(p.Action)
	if !ok {
		return core.Reply{Text: staleButton}
	}
	var whyNot string
	err := c.Desk.Do(func(change *issue.Change) error {
		row, err := change.Issue(action.Issue)
		if err != nil {
			return err
		}
		if row == nil || row.Where().Channel != p.Channel && !p.Author.Owner {
			whyNot = staleButton
			return nil
		}
		i, err := change.Adopt(row)
		switch {
		case err != nil:
		case i.Config == nil:
			whyNot = "This issue's workspace is no longer in the config."
		case !i.Config.Allows(p.Channel.Platform, p.Author):
			whyNot = notAUser
		default:
			whyNot, err = i.Act(action, p.Author)
		}
		return err
	})
	if err != nil {
		return c.failed(err)
	}
	return core.Reply{Text: whyNot}
}
