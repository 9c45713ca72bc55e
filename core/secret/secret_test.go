package secret_test

import (
	"testing"

	"baton/core"
	"baton/core/secret"
)

func TestSafe(t *testing.T) {
	var m secret.Masker
	m.Learn("", "true", "token-12", "token-12-longer", "first line of a key\r\nsecond line of a key")
	for text, want := range map[string]string{
		"that is true":           "that is true",
		"a token-12-longer b":    "a [secret] b",
		"\x1b[31mtoken\x1b[m-12": "[secret]",
		"\x1b[31mred":            "\x1b[31mred",
		"token-12token-12":       "[secret][secret]",
		"second line of a key\n": "[secret]\n",
		"tok\x00en-12 \xff":      "[secret] \uFFFD",
	} {
		if got := m.Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}

	text := core.Text{Body: "token-12-longer @baton", Marks: []core.Mark{{Span: core.Span{Start: 16, End: 22}}}}.Map(m.Safe)
	if mark := text.Marks[0]; text.Body[mark.Start:mark.End] != "@baton" {
		t.Errorf("the mark has slipped: %+v", text)
	}
}
