package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"baton/bot/config"
)

func TestRecipesLoad(t *testing.T) {
	home := t.TempDir()
	if err := os.MkdirAll(filepath.Join(home, "src", "shop"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, recipe := range []string{"feature", "briefing", "oncall"} {
		if _, err := config.Load("../../docs/recipes/"+recipe+".toml", []string{"HOME=" + home}); err != nil {
			t.Error(err)
		}
	}
}
