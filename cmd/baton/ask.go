package main

import "github.com/spf13/cobra"

func askCommand(*settings) *cobra.Command {
	return &cobra.Command{Use: "ask TEXT", Short: "Call an agent from the terminal", Hidden: true}
}
