package api

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"

	"baton/core"
)

// shortestToken keeps a token that was cut or edited from being easy to guess.
const shortestToken = 26

// Token returns the data folder's token, and makes one if there is none. It is
// for the baton that holds the folder.
func Token(d core.DataDir) (string, error) {
	token, err := readLine(d.Token())
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case len(token) < shortestToken:
		token = rand.Text()
		if err := os.WriteFile(d.Token(), []byte(token+"\n"), 0o600); err != nil {
			return "", err
		}
	}
	return token, os.Chmod(d.Token(), 0o600)
}

// Announce leaves word of where baton listens; "" says that it does not.
func Announce(d core.DataDir, base string) error {
	if base == "" {
		return os.RemoveAll(d.Address())
	}
	return os.WriteFile(d.Address(), []byte(base+"\n"), 0o600)
}

func readLine(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.TrimSpace(string(text)), err
}
