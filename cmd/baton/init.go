package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"baton/bot/setup"
)

func initCommand(s *settings) *cobra.Command {
	var plan setup.Plan
	var stepsOnly bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config with a starter team, and show how to connect a chat",
		Long: `Write a config with a starter team and a .env for the tokens, and show how to
make the Slack or Discord app. On a terminal, it asks for what the flags leave
open. It overwrites nothing.`,
		Example: `  baton init
  baton init --dir ~/src/shop --team solo --chat slack
  baton init --steps --chat discord`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan.Path, plan.DataDir, plan.Environ = s.configPath, s.dataDir, os.Environ()
			if !stepsOnly {
				return setup.Init(&plan, os.Stdin, cmd.OutOrStdout())
			}
			plan.Chat = cmp.Or(plan.Chat, "both")
			_, err := fmt.Fprint(cmd.OutOrStdout(), plan.Steps())
			return err
		},
	}
	cmd.Flags().StringVar(&plan.Dir, "dir", "", "the repository or folder `DIR` that the agents work in (default: this one)")
	choiceFlag(cmd, &plan.Team, "team", setup.Teams, "Lead, Backend, QA and Writer, or Lead alone (default: full)")
	choiceFlag(cmd, &plan.Runtime, "runtime", setup.Runtimes, "the agents' CLI (default: the first that is installed)")
	choiceFlag(cmd, &plan.Chat, "chat", setup.Chats, "the chat to show the steps for (default: both)")
	cmd.Flags().StringSliceVar(&plan.Channels, "channel", nil, "the `ID` or link of a channel to listen in; may be repeated")
	cmd.Flags().StringSliceVar(&plan.Users, "user", nil, "the `ID` of a person, group or role that may call; may be repeated")
	cmd.Flags().BoolVar(&stepsOnly, "steps", false, "only show how to make the chat apps, and write nothing")
	cobra.CheckErr(cmd.MarkFlagDirname("dir"))
	return cmd
}
