package datadir

import (
	"context"
	"fmt"
	"os"

	"baton/core"
	"baton/store"
)

// A data folder must not be used with another database than the one that filled it. Its worktrees
// and files would go to other issues of the same number, and old calls would be answered again.

// FitsSQLite fails for a folder that has been used with PostgreSQL.
func FitsSQLite(d core.DataDir) error {
	if _, err := os.Stat(d.Machine()); err == nil {
		return fmt.Errorf("the data folder %s belongs to a PostgreSQL database, but BATON_DATABASE_URL is not set; "+
			"give it that database's address, in the environment or the .env, or for SQLite choose another folder with --data-dir", d)
	}
	return nil
}

// FitsPostgres fails for a folder whose SQLite database has not been copied to db.
func FitsPostgres(ctx context.Context, d core.DataDir, db store.Queries) error {
	lacks, err := db.Lacks(ctx, d.Database())
	if lacks {
		return fmt.Errorf("%s has issues that the PostgreSQL database lacks; copy them with `baton to-postgres`, or choose a new data folder with --data-dir", d.Database())
	}
	return err
}
