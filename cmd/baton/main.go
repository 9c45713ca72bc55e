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
		Use:           "baton",
		Short:         "A team of named AI agents in Slack and Discord",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	s.register(root)
	root.AddCommand(serveCommand(&s), askCommand(&s), explainCommand(&s))
	return root
}
