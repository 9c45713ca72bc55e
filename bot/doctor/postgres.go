package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"baton/bot/config"
	"baton/bot/datadir"
	"baton/core"
	"baton/store"
)

// checkPostgres lists the machines, and names the agents that none of them can run.
func checkPostgres(ctx context.Context, c *config.Config) []core.Finding {
	const subject = "database on PostgreSQL"
	db, err := store.Postgres{URL: c.DatabaseURL}.Inspect(ctx)
	if err != nil {
		return []core.Finding{finding(subject, err)}
	}
	defer db.Close()
	format, err := db.Format()
	if _, missing := os.Stat(core.DataDir(c.DataDir).Database()); err == nil && format.Has == 0 && missing == nil {
		return []core.Finding{{Subject: subject, Problem: "it is empty, and the data folder holds a SQLite database", Cure: "copy that with `baton to-postgres`"}}
	}
	if err == nil && format.Has < format.Wants {
		return []core.Finding{{Subject: subject + ": `baton serve` will bring it up to date"}}
	}
	if err == nil {
		err = datadir.FitsPostgres(ctx, core.DataDir(c.DataDir), db.Queries)
	}
	var machines []*store.Machine
	if err == nil {
		machines, err = db.Machines()
	}
	findings := []core.Finding{finding(subject, err)}
	var served []string
	running := false
	for _, m := range machines {
		findings = append(findings, core.Finding{Subject: fmt.Sprintf("machine %s: %s", m.Name, m.Summary())})
		if m.Present {
			served, running = append(served, m.Agents...), true
		}
	}
	for _, w := range c.Team.Workspaces {
		unserved := slices.DeleteFunc(slices.Clone(w.Roster()), func(agent string) bool { return slices.Contains(served, w.Name+"/"+agent) })
		if running && len(unserved) > 0 {
			findings = append(findings, core.Finding{
				Subject: "workers for " + w.Name, Problem: "no connected machine can run " + strings.Join(unserved, ", "),
				Cure: "start `baton worker` on a machine whose config has this workspace",
			})
		}
	}
	return findings
}
