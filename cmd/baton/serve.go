package main

import (
	"errors"

	"github.com/spf13/cobra"

	"baton/bot"
)

func serveCommand(s *settings) *cobra.Command {
	var workers int
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the dashboard, listen in the chat, and run the agents that are called",
		Long: `Serve the dashboard, listen in the chat, and run the agents that are called.
With no config, there is one agent for each AI CLI on the PATH, working on the current folder.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := s.load()
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("workers") {
				if c.Workers = workers; workers < 0 {
					return errors.New("--workers cannot be negative: give the number of agents that may run at once")
				}
			}
			return bot.Serve(cmd.Context(), c, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().IntVar(&workers, "workers", 0, "run up to `N` agents at once, instead of the config's workers")
	return cmd
}
