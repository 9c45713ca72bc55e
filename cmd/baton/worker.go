package main

import (
	"errors"

	"github.com/spf13/cobra"

	"baton/bot"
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
