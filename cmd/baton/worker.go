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

func workerCommand(s *settings) *cobra.Command {
	var workers int
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run agents for a baton on another machine",
		Long: `Run the agents of the config's workspaces, for the batons that share the
PostgreSQL database in BATON_DATABASE_URL. It needs no chat tokens.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := s.load()
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("workers") {
				c.Workers = workers
			}
			if c.Workers < 1 {
				return errors.New("a worker needs room for at least one agent: give --workers a number above 0")
			}
			return bot.Work(cmd.Context(), c, cmd.ErrOrStderr())
		},
	}
	cmd.Flags().IntVar(&workers, "workers", 0, "run up to `N` agents at once, instead of the config's workers")
	return cmd
}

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
