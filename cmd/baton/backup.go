package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"baton/bot/archive"
	"baton/bot/config"
)

// loadForData is load for commands that need only the data: given --data-dir, a missing or broken config does not stop them.
func (s *settings) loadForData() (*config.Config, error) {
	c, err := s.load()
	if err == nil {
		return c, nil
	}
	if s.dataDir == "" {
		return nil, fmt.Errorf("%w\nOr name the data folder with --data-dir", err)
	}
	c = &config.Config{}
	if _, err := os.Stat(s.configPath); err == nil {
		c.Path = s.configPath
	}
	c.DataDir, err = filepath.Abs(s.dataDir)
	return c, err
}

func backupCommand(s *settings) *cobra.Command {
	var b archive.Backup
	cmd := &cobra.Command{
		Use:   "backup [FILE | FOLDER | -]",
		Short: "Save all of baton's data and settings in one file",
		Long: `Save the database, attachments, run logs, the config, its instruction files and
the .env in one private .tar.gz, and print its path. It works while baton serves.
The issues' branches are not in it: they are in your repositories.
Without an argument, it goes into "backups" in the data folder; "-" is standard output.`,
		Example: "  baton backup /mnt/backups\n  baton backup - | age -r \"$KEY\" > baton.tar.gz.age",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if b.Config, err = s.loadForData(); err != nil {
				return err
			}
			if b.Config.DatabaseURL != "" {
				return errSharedBackup
			}
			target := strings.Join(args, "")
			if target == "-" {
				if term.IsTerminal(int(os.Stdout.Fd())) {
					return errors.New("a backup is not text: send it to a file or a pipe")
				}
				return b.Stream(cmd.Context(), cmd.OutOrStdout())
			}
			path, err := b.Save(cmd.Context(), target)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), path)
			cmd.PrintErrln("`baton restore FILE` brings it back. The issues' branches are not in it: they are in your repositories.")
			if !b.NoSecrets && b.Config.Path != "" {
				cmd.PrintErrln("Keep it private: the .env is in it, if there is one.")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&b.NoSecrets, "no-secrets", false, "leave out the .env")
	return cmd
}

func restoreCommand(s *settings) *cobra.Command {
	var replace bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring back a backup",
		Long: `Bring back a backup, or the .db copy that baton made before an upgrade.
The config and the .env come back only where there are none. Nothing is deleted
or overwritten. Stop baton first.`,
		Example: "  baton restore /mnt/backups/baton-20270102-030000.000.tar.gz\n  baton restore --replace data/backups/format-1-20270102-030000.000.db",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			written, err := archive.RestoreSettings(cmd.Context(), args[0], s.configPath)
			if err != nil {
				return err
			}
			for _, path := range written {
				fmt.Fprintln(cmd.OutOrStdout(), "Restored", path)
			}
			c, err := s.loadForData()
			if err != nil {
				return fmt.Errorf("the data is not restored yet. Correct this, and restore again:\n%w", err)
			}
			if c.DatabaseURL != "" {
				return errSharedRestore
			}
			aside, err := archive.RestoreData(cmd.Context(), args[0], c.DataDir, replace)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Restored", c.DataDir)
			if aside != "" {
				fmt.Fprintln(cmd.OutOrStdout(), "What it replaces, or is newer than its database, is now in", aside)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "move the data that is there now into the data folder's backups")
	return cmd
}
