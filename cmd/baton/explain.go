package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"baton/core"
	"baton/core/issue"
	"baton/core/route"
)

func explainCommand(s *settings) *cobra.Command {
	var workspace, dialect string
	cmd := &cobra.Command{
		Use:     "explain [TEXT]",
		Short:   "Show whom a text would call, and why each other @ would not",
		Long:    "Show whom a text would call, and why each other @ would not.\nWithout TEXT, it is read from standard input. Nothing is run.",
		Example: `  baton explain "@QA please check ops@qa.example"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			text := core.Text{Body: strings.Join(args, " "), Dialect: core.Dialect(strings.ToLower(dialect))}
			if !slices.Contains([]core.Dialect{core.Markdown, core.SlackText, core.DiscordText}, text.Dialect) {
				return fmt.Errorf("--as takes markdown, slack or discord, not %q", dialect)
			}
			c, err := s.load()
			if err != nil {
				return err
			}
			w, err := chooseWorkspace(c.Team, workspace)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				if text.Body, err = readText(cmd.InOrStdin()); err != nil {
					return err
				}
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(route.Explain(text.Body, issue.Decide(w, nil, text, false))))
			return err
		},
	}
	cmd.Flags().StringVarP(&workspace, "workspace", "w", "", "use the agents of the workspace `NAME` (default: the first)")
	cmd.Flags().StringVar(&dialect, "as", "markdown", "read code and quotations as `markdown`, slack or discord does")
	return cmd
}

func chooseWorkspace(team *core.Team, name string) (*core.Workspace, error) {
	var names []string
	for _, w := range team.Workspaces {
		if name == "" || strings.EqualFold(w.Name, name) {
			return w, nil
		}
		names = append(names, w.Name)
	}
	return nil, fmt.Errorf("there is no workspace %q; the config has %s", name, strings.Join(names, ", "))
}

// readText reads a message, and stops at the limit.
func readText(in io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), core.MaxMessageBytes+1))
	if len(text) > core.MaxMessageBytes {
		return "", fmt.Errorf("the input is over the limit of %d MB for a message: give a part of it", core.MaxMessageBytes>>20)
	}
	return string(text), err
}
