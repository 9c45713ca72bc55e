// Package markdown finds the code and the quotations in a text, and makes text
// fit a chat: split, cleaned and escaped. Every function is pure and takes time
// linear in its input.
package markdown

import (
	"strings"

	"baton/core"
)

// Layout says where a text holds code and quotations. Each list is in order
// and free of overlaps, but a quotation may hold code.
type Layout struct {
	Code   []core.Span // spans and blocks, with their backticks
	Quotes []core.Span

	// In Markdown only:
	blocks Spans // the fenced and the indented code
	fences []fence
}

// Scan finds the code and the quotations of text by the rules of its dialect.
func Scan(text string, dialect core.Dialect) Layout {
	if dialect == core.SlackText || dialect == core.DiscordText {
		return scanChat(text, dialect)
	}
	return scanMarkdown(text)
}

// MapProse rewrites each stretch of Markdown that is outside code spans and blocks.
func MapProse(text string, rewrite func(string) string) string {
	var out strings.Builder
	at := 0
	for _, code := range scanMarkdown(text).Code {
		if at < code.Start {
			out.WriteString(rewrite(text[at:code.Start]))
		}
		out.WriteString(text[code.Start:code.End])
		at = code.End
	}
	if at < len(text) {
		out.WriteString(rewrite(text[at:]))
	}
	return out.String()
}

// Spans is a list in order, to be asked about positions that never go back.
type Spans []core.Span

// Cover reports whether a span holds the byte at, and forgets the spans before it.
func (s *Spans) Cover(at int) bool {
	for len(*s) > 0 && (*s)[0].End <= at {
		*s = (*s)[1:]
	}
	return len(*s) > 0 && (*s)[0].Start <= at
}

// extend adds [start, end) to spans, as part of the last one if they touch.
func extend(spans []core.Span, start, end int) []core.Span {
	if last := len(spans) - 1; last >= 0 && spans[last].End >= start {
		spans[last].End = end
		return spans
	}
	return append(spans, core.Span{Start: start, End: end})
}

// lineAt returns where the line at start ends, without and with its line break.
func lineAt(text string, start int) (end, next int) {
	for end = start; end < len(text); end++ {
		switch {
		case text[end] == '\r' && strings.HasPrefix(text[end:], "\r\n"):
			return end, end + 2
		case text[end] == '\r' || text[end] == '\n':
			return end, end + 1
		}
	}
	return end, end
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// runOf counts the bytes c at the start of s.
func runOf(s string, c byte) int {
	n := 0
	for n < len(s) && s[n] == c {
		n++
	}
	return n
}
