package config_test

import (
	"slices"
	"testing"

	"baton/bot/config"
)

func TestTheDatabasePasswordIsASecretByItself(t *testing.T) {
	secrets := func(url string) []string { return (&config.Config{DatabaseURL: url}).Secrets() }
	if got := secrets("postgres://baton:made%2Fup-password@db/baton"); !slices.Contains(got, "made/up-password") {
		t.Errorf("got %q", got)
	}
	if got := secrets("postgres://postgres:postgres@db/baton"); slices.Contains(got, "postgres") {
		t.Errorf("got %q", got)
	}
}
