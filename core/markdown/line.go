package markdown

import "strings"

// codeIndent is the indentation, in columns, from which a line is code.
const codeIndent = 4

// maxMargin bounds the indentation and quotation marks that are repeated on added lines.
const maxMargin = 32

// line is one line of Markdown, read from the left, marker by marker.
type line struct {
	start, end, next int    // in the text: next is past the line break
	rest             string // from the first unread character that is not a space or a tab
	column           int    // of rest
	indent           int    // the unread columns before rest
}

func readLine(text string, start int) line {
	end, next := lineAt(text, start)
	l := line{start: start, end: end, next: next, rest: text[start:end]}
	if start == 0 {
		l.rest = strings.TrimPrefix(l.rest, "\uFEFF")
	}
	l.skip(0)
	return l
}

// at returns the position of rest in the text.
func (l *line) at() int { return l.end - len(l.rest) }

// skip reads a marker of n bytes, and measures the indentation after it.
func (l *line) skip(n int) {
	l.rest, l.column, l.indent = l.rest[n:], l.column+n, 0
	for l.rest != "" && (l.rest[0] == ' ' || l.rest[0] == '\t') {
		width := 1
		if l.rest[0] == '\t' {
			width = 4 - l.column%4
		}
		l.rest, l.column, l.indent = l.rest[1:], l.column+width, l.indent+width
	}
}

// takeQuote reads the marker of a quotation, if one comes next.
func (l *line) takeQuote() bool {
	if l.indent >= codeIndent || !strings.HasPrefix(l.rest, ">") {
		return false
	}
	l.skip(1)
	l.indent = max(l.indent-1, 0)
	return true
}

// takeItem reads the marker of a list item and returns the indentation of its
// content, or 0. In a paragraph, only a bullet or a 1 with content starts a list.
func (l *line) takeItem(inParagraph bool) int {
	n := ListMarker(l.rest)
	if n == 0 || l.indent >= codeIndent || isRule(l.rest) {
		return 0
	}
	if inParagraph && (isBlank(l.rest[n:]) || n > 1 && strings.TrimLeft(l.rest[:n-1], "0") != "1") {
		return 0
	}
	before := l.indent
	l.skip(n)
	padding := l.indent
	if l.rest == "" || padding > codeIndent {
		padding = 1
	}
	l.indent -= padding
	return before + n + padding
}

// ListMarker returns the length of the "-" or "12." that s starts with, or 0.
func ListMarker(s string) int {
	n := 0
	for n < min(len(s), 9) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	markers := ".)"
	if n == 0 {
		markers = "-+*"
	}
	if n == len(s) || strings.IndexByte(markers, s[n]) < 0 || !startsWithGap(s[n+1:]) {
		return 0
	}
	return n + 1
}

func startsWithGap(s string) bool { return s == "" || s[0] == ' ' || s[0] == '\t' }

func isHeading(s string) bool {
	n := runOf(s, '#')
	return 1 <= n && n <= 6 && startsWithGap(s[n:])
}

func isRule(s string) bool {
	if s == "" || strings.IndexByte("-*_", s[0]) < 0 {
		return false
	}
	return strings.TrimLeft(s, s[:1]+" \t") == "" && strings.Count(s, s[:1]) >= 3
}

// isUnderline reports whether s makes a heading of the paragraph above it.
func isUnderline(s string) bool {
	n := max(runOf(s, '='), runOf(s, '-'))
	return n > 0 && isBlank(s[n:])
}

// fenceMarker returns the backticks or tildes with which s opens a fence, or "".
func fenceMarker(s string) string {
	if n := runOf(s, '~'); n >= 3 {
		return s[:n]
	}
	if n := runOf(s, '`'); n >= 3 && !strings.Contains(s[n:], "`") {
		return s[:n]
	}
	return ""
}
