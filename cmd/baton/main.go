// Command baton puts a team of named AI agents into Slack and Discord.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // for machines without a zone database

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends baton at once
	if err := root().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "baton:", err)
		os.Exit(1)
	}
}

func root() *cobra.Command {
	var s settings
	root := &cobra.Command{
		Use:   "baton",
		Short: "A team of named AI agents in Slack and Discord",
		Long: `baton puts a team of named AI agents into Slack and Discord. Each is an AI CLI
that runs on this machine, in your repository. Write "@Backend fix this" in a
channel, and that agent answers in the thread.`,
		Example: `  baton ask "what does this repository do?"    try it, with no config or tokens
  baton init                                   write a config, and connect a chat
  baton doctor                                 check it all
  baton serve                                  start the bot`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("baton {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see `%s --help`)", err, cmd.CommandPath())
	})
	s.register(root)
	cobra.CheckErr(root.MarkPersistentFlagFilename("config", "toml"))
	cobra.CheckErr(root.MarkPersistentFlagDirname("data-dir"))

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Set up:", initCommand(&s), doctorCommand(&s))
	group("Work:", serveCommand(&s), workerCommand(&s), askCommand(&s), explainCommand(&s))
	group("Keep the data:", backupCommand(&s), restoreCommand(&s), exportCommand(&s), toPostgresCommand(&s))
	root.AddCommand(versionCommand())
	return root
}
