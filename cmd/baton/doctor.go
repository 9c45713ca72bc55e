package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"baton/bot/config"
	"baton/bot/doctor"
)

func doctorCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to cure each fault",
		Long: `Check the config, the data folder, the database, git, each agent's CLI, the
tokens and each channel, and say how to cure each fault. It posts nothing and
asks no model, and it works while baton serves. The exit status is 1 if a check fails.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := doctor.Examine(cmd.Context(), func() (*config.Config, error) {
				// Other commands get by without a config. Here that would hide being in the wrong folder.
				if _, err := os.Stat(s.configPath); err != nil {
					return config.Load(s.configPath, os.Environ())
				}
				return s.load()
			})
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			write := doctor.WriteText
			if asJSON {
				write = doctor.WriteJSON
			}
			if err := write(cmd.OutOrStdout(), findings); err != nil {
				return err
			}
			if n := doctor.Faults(findings); n > 0 {
				return fmt.Errorf("%d of %d checks failed", n, len(findings))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write the findings as JSON")
	return cmd
}
