package markdown

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// zeroWidth keeps backticks apart without being seen.
const zeroWidth = "\u200B"

var (
	entity   = regexp.MustCompile(`^&#?\w{1,32};`)
	language = regexp.MustCompile(`^[\w+#.-]{1,20}$`)
)

// Escape makes s read as plain text inside Markdown. It adds a backslash only
// where a character could be taken for markup, and drops indentation that would make code.
func Escape(s string) string {
	var out strings.Builder
	tildes, links := strings.Count(s, "~") > 1, strings.Contains(s, "](") || strings.Contains(s, "]:")
	for start := 0; start < len(s); {
		end, next := lineAt(s, start)
		line := strings.TrimLeft(s[start:end], " \t")
		if indent := s[start : end-len(line)]; len(indent) < codeIndent && !strings.Contains(indent, "\t") {
			out.WriteString(indent)
		}
		block := blockMarker(line)
		before := ' '
		for at, r := range line {
			rest := line[at+1:]
			after, _ := utf8.DecodeRuneInString(rest)
			if at == block || r == '~' && tildes || (r == '[' || r == ']') && links ||
				r == '&' && entity.MatchString(line[at:min(len(line), at+36)]) || isMarkup(before, r, after) {
				out.WriteByte('\\')
			}
			out.WriteRune(r)
			before = r
		}
		out.WriteString(s[end:next])
		start = next
	}
	return out.String()
}

// blockMarker returns the position of the character by which line starts a block, or -1.
func blockMarker(line string) int {
	if isHeading(line) || isRule(line) || isUnderline(line) || delimiterRow.MatchString(line) ||
		strings.HasPrefix(line, ">") || strings.HasPrefix(line, "-# ") {
		return 0
	}
	return ListMarker(line) - 1
}

// isMarkup reports whether r may be markup between its neighbours.
// At the end of a line, after is utf8.RuneError.
func isMarkup(before, r, after rune) bool {
	switch r {
	case '`':
		return true
	case '\\':
		return !isWordy(after) && after != ' '
	case '*':
		return before != ' ' || after != ' '
	case '_':
		return !isWordy(before) || !isWordy(after)
	case '<':
		return after != ' '
	case '|':
		return before == '|' || after == '|' // a spoiler on Discord
	}
	return false
}

func isWordy(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.N) }

// Code returns s as an inline code span, on one line. Backticks in a row get a
// zero-width space between them: a longer delimiter would open a block in a chat.
func Code(s string) string {
	s = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ").Replace(s)
	switch {
	case s == "":
		return "` `"
	case strings.Contains(s, "`"):
		return "`` " + breakRuns(s, 2) + " ``"
	case s[0] == ' ' && s[len(s)-1] == ' ' && !isBlank(s):
		return "` " + s + " `" // Markdown takes one space off each end
	}
	return "`" + s + "`"
}

// Fence returns s as a code block. Three or more backticks in a row get
// zero-width spaces between them, since in a chat they would close it.
func Fence(lang, s string) string {
	if !language.MatchString(lang) {
		lang = ""
	}
	return ticks + lang + "\n" + breakRuns(strings.TrimSuffix(s, "\n"), len(ticks)) + "\n" + ticks
}

// PlainFences rewrites each fence for a chat that knows only three backticks,
// and in which any three close a block.
func PlainFences(text string) string {
	var out strings.Builder
	done := 0
	for _, f := range scanMarkdown(text).fences {
		inside := breakRuns(text[f.opener.End:f.closer.Start], len(ticks))
		out.WriteString(text[done:f.opener.Start] + ticks + inside)
		if f.closer.Start < f.closer.End {
			out.WriteString(ticks)
		}
		done = f.closer.End
	}
	return out.String() + text[done:]
}

// breakRuns takes apart each run of at least shortest backticks.
func breakRuns(s string, shortest int) string {
	var out strings.Builder
	done := 0
	for at, length := range backticks(s) {
		if length >= shortest {
			out.WriteString(s[done:at] + "`" + strings.Repeat(zeroWidth+"`", length-1))
			done = at + length
		}
	}
	return out.String() + s[done:]
}
