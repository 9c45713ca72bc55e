package archive

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"baton/core"
	"baton/core/mention"
	"baton/store"
)

// Export says which issues to write out, and how.
type Export struct {
	Data        core.DataDir
	DatabaseURL string // if set, the issues are there
	Workspace   string // "" for all
	Numbers     []int  // none for all
	JSON        bool   // or else Markdown
}

// Stream writes the issues to w, with one comment in memory at a time.
func (e Export) Stream(ctx context.Context, w io.Writer) error {
	db, err := e.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if format, err := db.Format(); err != nil {
		return err
	} else if format.Has < format.Wants {
		return fmt.Errorf("%s is in an older format: start `baton serve` once, which upgrades it", db.Name())
	}
	if err := e.choose(db); err != nil {
		return err
	}

	// A bufio.Writer keeps its first error, so only the last write of each piece is checked.
	out := bufio.NewWriter(w)
	if e.JSON {
		err = e.writeJSON(db, out)
	} else {
		err = db.EachIssue(e.Workspace, e.Numbers, func(i *store.Issue) error { return writeMarkdown(db, i, out) })
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func (e Export) open(ctx context.Context) (*store.File, error) {
	if e.DatabaseURL != "" {
		return store.Postgres{URL: e.DatabaseURL}.Inspect(ctx)
	}
	return inspect(ctx, e.Data)
}

// choose settles the workspace's spelling, and refuses a name or a number that has no issue.
func (e *Export) choose(db *store.File) error {
	if e.Workspace != "" {
		names, err := db.Workspaces()
		if err != nil {
			return err
		}
		at := slices.IndexFunc(names, func(name string) bool { return mention.Fold(name) == mention.Fold(e.Workspace) })
		if at < 0 {
			return fmt.Errorf("no workspace named %q has issues; those that do: %s", e.Workspace, strings.Join(names, ", "))
		}
		e.Workspace = names[at]
	}
	if len(e.Numbers) == 0 {
		return nil
	}
	missing := slices.Clone(e.Numbers)
	err := db.EachIssue(e.Workspace, e.Numbers, func(i *store.Issue) error {
		missing = slices.DeleteFunc(missing, func(n int) bool { return n == i.Number })
		return nil
	})
	if err == nil && len(missing) > 0 {
		return fmt.Errorf("there is no issue #%d: `/baton issues` lists them", missing[0])
	}
	return err
}

func utc(t store.Time) time.Time { return t.Time().UTC() }
