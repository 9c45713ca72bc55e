package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"baton/bot"
)

var (
	errSharedBackup = errors.New("the data is in PostgreSQL, files included, so back it up with `pg_dump --format=custom --file=baton.dump ADDRESS`; " +
		"keep the config and the .env beside it")
	errSharedRestore = errors.New("with BATON_DATABASE_URL set, the data is in PostgreSQL: use pg_restore, " +
		"or restore this backup without that variable and then run `baton to-postgres`")
)

func toPostgresCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "to-postgres",
		Short: "Copy all data from SQLite into PostgreSQL",
		Long: `Copy the issues, schedules, attachments, files and logs into the empty PostgreSQL
database in BATON_DATABASE_URL. Stop baton first. The SQLite database is kept.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := s.load()
			if err != nil {
				return err
			}
			issues, err := bot.CopyToPostgres(cmd.Context(), c)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Copied. Issues: %d. Their folders stay in %s, so go on running agents from there.\n", issues, c.DataDir)
			}
			return err
		},
	}
}
