package bot_test

import (
	"strings"
	"testing"

	"baton/bot/bottest"
)

func TestMain(m *testing.M) { bottest.Main(m) }

// holds checks that text has all the words, in that order.
func holds(t *testing.T, text string, words ...string) {
	t.Helper()
	rest := text
	for _, word := range words {
		var found bool
		if _, rest, found = strings.Cut(rest, word); !found {
			t.Errorf("%q is missing, or out of order, in:\n%.3000s", word, text)
			return
		}
	}
}

// lacks checks that text has none of the words.
func lacks(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%q should not be in:\n%.3000s", word, text)
		}
	}
}
