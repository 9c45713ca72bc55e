package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"baton/adapters/web/ask"
	"baton/bot"
)

func askCommand(s *settings) *cobra.Command {
	var workspace, issue string
	cmd := &cobra.Command{
		Use:   "ask [TEXT]",
		Short: "Call an agent from the terminal, and print its answer",
		Long: `Call an agent from the terminal, and print its answer. With no @Name, the lead is called.
Piped input is added to TEXT as a code block, so it calls nobody; without TEXT it is the message.
It exits with 0 only if every run succeeded, and works whether or not "baton serve" is running.`,
		Example: `  baton ask "what does this repository do?"
  git diff | baton ask "@QA review this"
  baton ask --issue 42 "now add a test"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			q := &ask.Question{Answers: cmd.OutOrStdout(), Notes: cmd.ErrOrStderr()}
			c, err := s.load()
			if err != nil {
				return err
			}
			w, err := chooseWorkspace(c.Team, workspace)
			if err != nil {
				return err
			}
			if q.Workspace = w.Name; cmd.Flags().Changed("issue") {
				if q.Issue, err = strconv.Atoi(strings.TrimPrefix(issue, "#")); err != nil || q.Issue < 1 {
					return fmt.Errorf("--issue takes an issue's number, such as 42, not %q", issue)
				}
			}
			if q.Body, err = readQuestion(args); err != nil {
				return err
			}
			if isatty.IsTerminal(os.Stderr.Fd()) {
				if keyboard, err := os.Open("/dev/tty"); err == nil {
					q.Keyboard = keyboard
				}
			}
			if bot.HasNoCLI(c) {
				fmt.Fprintln(q.Notes, "No AI CLI is on the PATH, so only Echo can answer. Install Claude Code, Codex or Gemini CLI.")
			}
			return bot.Ask(cmd.Context(), c, q)
		},
	}
	cmd.Flags().StringVarP(&workspace, "workspace", "w", "", "ask in the workspace `NAME` (default: the first)")
	cmd.Flags().StringVarP(&issue, "issue", "i", "", "go on with the issue `NUMBER`, instead of opening one")
	return cmd
}

func readQuestion(args []string) (body string, err error) {
	var piped string
	if !isatty.IsTerminal(os.Stdin.Fd()) {
		if piped, err = readText(os.Stdin); err != nil {
			return "", err
		}
	}
	if body = ask.Compose(strings.Join(args, " "), piped); strings.TrimSpace(body) == "" {
		return "", errors.New(`there is nothing to ask: write it like baton ask "what does this repository do?"`)
	}
	return body, nil
}
