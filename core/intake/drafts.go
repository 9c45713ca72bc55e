package intake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/route"
	"baton/store"
)

const (
	explainedComments = 3  // the most that `why` explains
	searchedComments  = 30 // and how far back it looks
)

func (in *Intake) writeDrafts(ctx context.Context, row *store.Issue) error {
	drafts, err := in.desk.Store.DraftPosts(row.ID)
	if err != nil {
		return err
	}
	w := in.desk.Team().Workspace(row.Workspace)
	for _, draft := range drafts {
		switch {
		case w == nil:
			draft.Body = "This issue's workspace is no longer in the config."
		case draft.Kind == store.DiffPost:
			draft.Body = in.diff(ctx, w, row)
		default:
			if draft.Body, err = in.why(w, row); err != nil {
				return err
			}
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return in.desk.On(row.ID, func(i *issue.Issue) error {
		for _, draft := range drafts {
			draft.Body = in.desk.Secrets.Safe(draft.Body)
			i.Tx().CompleteDraft(*draft)
		}
		left, err := i.Tx().DraftPosts(i.ID)
		i.NeedsDrafts = len(left) > 0
		return err
	})
}

// why explains the latest comments that hold an at sign.
func (in *Intake) why(w *core.Workspace, row *store.Issue) (string, error) {
	latest, err := in.desk.Store.LatestComments(row.ID, searchedComments)
	if err != nil {
		return "", err
	}
	var parts []string
	for _, c := range latest {
		if c.Decision == nil {
			c.Decision = new(issue.Decide(w, nil, c.Text(), false))
			if c.Kind == core.ByOutsider {
				*c.Decision = issue.Disallow(*c.Decision)
			}
		}
		if d := *c.Decision; d.Control == "" && len(d.Mentions)+len(d.Calls) > 0 && len(parts) < explainedComments {
			at := c.SentAt.Time().In(in.desk.Team().Zone).Format("15:04")
			parts = append(parts, fmt.Sprintf("**%s** at %s\n%s", markdown.Escape(c.Author), at, strings.TrimSpace(route.Explain(c.Body, d))))
		}
	}
	if len(parts) == 0 {
		return "No recent message here holds an `@`, so none called anyone.", nil
	}
	slices.Reverse(parts)
	return strings.Join(parts, "\n\n"), nil
}

func (in *Intake) diff(ctx context.Context, w *core.Workspace, row *store.Issue) string {
	if !in.workspaces.Isolated(w) {
		return "This workspace's issues share one folder, so an issue has no diff of its own."
	}
	patch, err := in.workspaces.Diff(ctx, w, row.Ref())
	switch {
	case err != nil:
		return "The diff could not be made: " + markdown.Escape(err.Error())
	case patch == "":
		return "Nothing has been changed for this issue."
	default:
		return markdown.Fence("diff", patch)
	}
}
