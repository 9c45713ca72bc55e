package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"baton/bot/config"
)

// settings are the flags that every command shares.
type settings struct {
	configPath string
	dataDir    string
}

func (s *settings) register(root *cobra.Command) {
	root.PersistentFlags().StringVar(&s.configPath, "config", "config.toml", "the config `FILE`")
	root.PersistentFlags().StringVar(&s.dataDir, "data-dir", "", "keep data in `DIR`, instead of the config's data_dir")
}

func (s *settings) load() (*config.Config, error) {
	c, err := config.Load(s.configPath, os.Environ())
	if err == nil && s.dataDir != "" {
		c.DataDir, err = filepath.Abs(s.dataDir)
	}
	return c, err
}
