package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	value   *string
	choices []string
}

func choiceFlag(cmd *cobra.Command, value *string, name string, choices []string, usage string) {
	cmd.Flags().Var(choice{value, choices}, name, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.choices, "|") }

func (c choice) Set(word string) error {
	if word = strings.ToLower(strings.TrimSpace(word)); !slices.Contains(c.choices, word) {
		return fmt.Errorf("use one of %s", strings.Join(c.choices, ", "))
	}
	*c.value = word
	return nil
}
