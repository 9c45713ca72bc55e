package markdown

import (
	"iter"
	"strings"

	"baton/core"
)

// backticks yields the position and the length of each run of backticks in s.
func backticks(s string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; ; {
			skip := strings.IndexByte(s[at:], '`')
			if skip < 0 {
				return
			}
			at += skip
			length := runOf(s[at:], '`')
			if !yield(at, length) {
				return
			}
			at += length
		}
	}
}

// pairBackticks yields each code span of text[start:end] with true, and each
// run of backticks that finds no partner of its own length with false.
func pairBackticks(text string, start, end int, escapes bool) iter.Seq2[core.Span, bool] {
	return func(yield func(core.Span, bool) bool) {
		s := text[start:end]
		if strings.IndexByte(s, '`') < 0 {
			return
		}
		// Knowing the last run of each length spares a search for every lone run.
		last := map[int]int{}
		for at, length := range backticks(s) {
			last[length] = at
		}
		opener, wanted := 0, 0
		for at, length := range backticks(s) {
			if wanted > 0 {
				if length == wanted {
					wanted = 0
					if !yield(core.Span{Start: start + opener, End: start + at + length}, true) {
						return
					}
				}
				continue
			}
			if escapes && isEscaped(s, at) {
				at, length = at+1, length-1
			}
			if last[length] > at {
				opener, wanted = at, length
			} else if !yield(core.Span{Start: start + at, End: start + at + length}, false) {
				return
			}
		}
	}
}

// appendCodeSpans adds the code spans of the paragraph text[start:end] to code.
func appendCodeSpans(code []core.Span, text string, start, end int, escapes bool) []core.Span {
	for span, paired := range pairBackticks(text, start, end, escapes) {
		if paired {
			code = append(code, span)
		}
	}
	return code
}

func isEscaped(s string, at int) bool {
	return (at-len(strings.TrimRight(s[:at], `\`)))%2 == 1
}
