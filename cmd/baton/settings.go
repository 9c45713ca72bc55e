package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"baton/bot"
	"baton/bot/config"
)

// settings are the flags that every command shares.
type settings struct {
	configPath string
	dataDir    string
	flags      *pflag.FlagSet
}

func (s *settings) register(root *cobra.Command) {
	s.flags = root.PersistentFlags()
	s.flags.StringVar(&s.configPath, "config", config.Name, "the config `FILE`")
	s.flags.StringVar(&s.dataDir, "data-dir", "", "keep data in `DIR`, instead of the config's data_dir")
}

func (s *settings) load() (c *config.Config, err error) {
	// A link to nowhere is a config that is broken, not one that is absent.
	if _, absent := os.Lstat(s.configPath); errors.Is(absent, fs.ErrNotExist) && !s.flags.Changed("config") {
		var here string
		if here, err = os.Getwd(); err == nil {
			c, err = bot.FirstRun(here, os.Environ(), os.Stderr)
		}
	} else if err = bot.Trust(s.configPath, s.flags.Changed("config"), os.Environ()); err == nil {
		c, err = config.Load(s.configPath, os.Environ())
	}
	if err == nil && s.dataDir != "" {
		c.DataDir, err = filepath.Abs(s.dataDir)
	}
	return c, err
}
