package markdown

import (
	"strings"

	"baton/core"
)

// mend rewrites the fences that Split could not repeat: it closes open ones,
// gives closers a line of their own, and shortens markers that crowd a part.
func mend(text string, limit int) string {
	text = unfoldLongSpans(text, limit)
	var out strings.Builder
	done := 0
	for _, f := range scanMarkdown(text).fences {
		marker := text[f.opener.Start:f.opener.End]
		inside := text[f.opener.End:f.body.End]
		crowds := max(len(marker), f.closer.End-f.closer.Start) > limit/5
		closed := f.closer.Start < f.closer.End
		closerEnd, _ := lineAt(text, f.closer.End)
		followed := closed && !isBlank(text[f.closer.End:closerEnd])
		if closed && !crowds && !followed && strings.HasSuffix(inside, "\n") {
			continue
		}
		if crowds {
			marker = shortestMarker(marker, inside)
		}
		out.WriteString(text[done:f.opener.Start] + marker + inside + breakAfter(inside) + f.margin(text) + marker)
		if done = f.closer.End; followed || !closed && done < len(text) {
			out.WriteByte('\n')
		}
	}
	return out.String() + text[done:]
}

// unfoldLongSpans turns a long ```span``` into the block that a chat shows it as.
func unfoldLongSpans(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	layout := scanMarkdown(text)
	var out strings.Builder
	done := 0
	for _, code := range layout.Code {
		span := text[code.Start:code.End]
		n := runOf(span, '`')
		if n >= len(ticks) && len(span) > max(limit/2, 2*n) && !layout.blocks.Cover(code.Start) {
			out.WriteString(text[done:code.Start+n] + "\n" + span[n:len(span)-n] + "\n")
			done = code.End - n
		}
	}
	return out.String() + text[done:]
}

// shortestMarker returns the shortest start of marker that inside does not hold.
func shortestMarker(marker, inside string) string {
	longest := 2
	for at := 0; at < len(inside); at++ {
		run := runOf(inside[at:], marker[0])
		longest, at = max(longest, run), at+run
	}
	return marker[:min(longest+1, len(marker))]
}

// margin returns what must stand before a marker to keep it in the fence's list or quotation.
func (f fence) margin(text string) string {
	margin := []byte(strings.TrimPrefix(text[f.line:min(f.opener.Start, f.line+maxMargin)], "\uFEFF"))
	if f.midLine {
		return string(margin[:len(margin)-len(strings.TrimLeft(string(margin), " \t>"))])
	}
	for at, c := range margin {
		if c != '>' && c != '\t' {
			margin[at] = ' '
		}
	}
	return string(margin)
}

// extent is the fence with the margin before it.
func (f fence) extent() core.Span {
	if f.midLine {
		return core.Span{Start: f.opener.Start, End: f.closer.End}
	}
	return core.Span{Start: f.line, End: f.closer.End}
}

// breakAfter returns the line break that s lacks at its end, if any.
func breakAfter(s string) string {
	if strings.HasSuffix(s, "\n") {
		return ""
	}
	return "\n"
}
