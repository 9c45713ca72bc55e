package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"
)

// Clean returns text as valid UTF-8, without NUL and terminal escape codes.
func Clean(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "")
	if !strings.Contains(text, "\x1b") {
		return text
	}
	// Line by line, so that a code which never ends cannot swallow the rest.
	var out strings.Builder
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		out.WriteString(ansi.Strip(line))
		if ended {
			out.WriteByte('\n')
		}
	}
	return strings.ToValidUTF8(out.String(), "")
}

// Head returns the longest prefix of s within maxBytes that ends between
// characters. A letter keeps its accents and an emoji its parts.
func Head(s string, maxBytes int) string {
	if len(s) <= maxBytes {
		return s
	}
	end := runeStart(s, max(maxBytes, 0))
	// Characters are told apart from the left, but one always starts after a line break.
	at := strings.LastIndexByte(s[:end], '\n') + 1
	window := s[:min(len(s), end+utf8.UTFMax)]
	for {
		next := at + len(firstCharacter(window[at:]))
		if next > end {
			return s[:at]
		}
		at = next
	}
}

// Line returns s as one line of at most maxRunes, with white space folded.
// If s is longer, the line ends in "…".
func Line(s string, maxRunes int) string {
	if maxRunes < 1 {
		return ""
	}
	var line []rune
	gap := false
	for _, r := range s {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			gap = len(line) > 0
			continue
		}
		if gap {
			line, gap = append(line, ' '), false
		}
		if line = append(line, r); len(line) > maxRunes {
			return strings.TrimSpace(Head(string(line), len(string(line[:maxRunes-1])))) + "…"
		}
	}
	return string(line)
}

func runeStart(s string, at int) int {
	for back := 1; back < utf8.UTFMax && at > 0 && !utf8.RuneStart(s[at]); back++ {
		at--
	}
	return at
}

// firstCharacter returns the grapheme cluster that s starts with.
func firstCharacter(s string) string {
	if len(s) > 1 && s[0]|s[1] < utf8.RuneSelf && s[0] != '\r' {
		return s[:1]
	}
	character, _, _, _ := uniseg.FirstGraphemeClusterInString(s, -1)
	return character
}
