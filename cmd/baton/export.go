package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"baton/bot/archive"
	"baton/core"
)

func exportCommand(s *settings) *cobra.Command {
	var e archive.Export
	format := "markdown"
	cmd := &cobra.Command{
		Use:               "export [NUMBER...]",
		Short:             "Write issues with their comments as Markdown or JSON",
		Long:              "Write issues with their comments to standard output: those numbered, or all.\nIt works while baton serves.",
		Example:           "  baton export 42 > sign-up.md\n  baton export --workspace shop --format json > shop.json",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, arg := range args {
				n, err := strconv.Atoi(strings.Trim(arg, "#, "))
				if err != nil {
					return fmt.Errorf("%q is not an issue's number; to write to a file, use > FILE", arg)
				}
				e.Numbers = append(e.Numbers, n)
			}
			c, err := s.loadForData()
			if err != nil {
				return err
			}
			e.Data, e.JSON = core.DataDir(c.DataDir), format == "json"
			e.DatabaseURL = c.DatabaseURL
			return e.Stream(cmd.Context(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVarP(&e.Workspace, "workspace", "w", "", "only the issues of the workspace `NAME`")
	choiceFlag(cmd, &format, "format", []string{"markdown", "json"}, "what to write; JSON also has each issue's runs")
	return cmd
}
