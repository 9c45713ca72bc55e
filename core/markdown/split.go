package markdown

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"baton/core"
)

// seam ranks the places to cut, from the worst to the best.
type seam int

const (
	lastResort seam = iota // in or beside a fence's own lines, or in a code span
	betweenCharacters
	betweenWords
	betweenSentences
	betweenLines
	betweenBlocks
)

// block is a fenced block, with what it takes to end it before a cut and resume it after.
type block struct {
	core.Span
	body                 core.Span
	margin, marker, lang string
}

func (b *block) closer() string { return b.margin + b.marker }

// resume returns what goes before the rest of the block.
func (b *block) resume(atLineStart bool) string {
	opener := b.margin + b.marker + b.lang + "\n"
	if atLineStart || isBlank(b.margin) {
		return opener
	}
	return opener + b.margin // the rest of the line stays in its quotation
}

// splitter holds a text, and those of its blocks and code spans that lie ahead.
type splitter struct {
	text   string
	blocks []block
	code   Spans
}

// Split cuts Markdown into parts of at most limit UTF-16 units, none of them
// blank. It cuts between blocks if it can, else between lines, sentences or
// words, and inside a character only if that alone is over the limit.
// A fence that is cut is closed, and opened again in the next part.
func Split(text string, limit int) []string {
	limit = max(limit, 2) // any code point fits
	text = mend(text, limit)
	layout := scanMarkdown(text)
	s := splitter{text: text, code: layout.Code}
	for _, f := range layout.fences {
		if b, fits := newBlock(text, f, limit); fits {
			s.blocks = append(s.blocks, b)
		}
	}
	var parts []string
	for start := 0; start < len(text); {
		var again string
		if b := s.blockAround(start); b != nil {
			again = b.resume(text[start-1] == '\n')
		}
		s.code.Cover(start)
		end := s.cut(start, limit-len(again))
		if b := s.peek(end); b != nil && b.Start > start && b.End-b.Start <= limit {
			end = b.Start // the block fits the next part whole
		}
		part := text[start:end]
		if !isBlank(part) {
			if b := s.blockAround(end); b != nil {
				part += breakAfter(part) + b.closer()
			}
			parts = append(parts, again+part)
		}
		start = end
	}
	return parts
}

// newBlock reports false if the fence's markers would leave no room for its code.
func newBlock(text string, f fence, limit int) (block, bool) {
	marker, margin := text[f.opener.Start:f.opener.End], f.margin(text)
	lang, _, _ := strings.Cut(strings.TrimSpace(text[f.opener.End:f.body.Start]), " ")
	if !language.MatchString(lang) || len(lang) > limit/8 {
		lang = ""
	}
	if len(margin) > limit/8 {
		margin = ""
	}
	b := block{Span: f.extent(), body: f.body, margin: margin, marker: marker, lang: lang}
	return b, len(b.resume(false))+len(b.closer())+len("\n") <= limit-max(2, limit/4)
}

// blockAround returns the block that a cut at the position would divide, or nil.
func (s *splitter) blockAround(at int) *block {
	for len(s.blocks) > 0 && s.blocks[0].End <= at {
		s.blocks = s.blocks[1:]
	}
	if len(s.blocks) > 0 && s.blocks[0].Start < at {
		return &s.blocks[0]
	}
	return nil
}

// peek is blockAround for a position that may be given up for an earlier one.
func (s splitter) peek(at int) *block { return s.blockAround(at) }

// cut returns the end of the part that begins at start and has room for so
// many units. It looks ahead in a copy of s.
func (s splitter) cut(start, room int) int {
	var last [betweenBlocks + 1]int // the last seam of each rank that fits
	window := s.text[:start+min(len(s.text)-start, 4*min(room, len(s.text))+utf8.UTFMax)]
	at, used := start, 0
	for at < len(window) {
		character := firstCharacter(window[at:])
		if used += units(character); used > room {
			break
		}
		at += len(character)
		b := s.blockAround(at)
		if b == nil || used+len("\n")+len(b.margin)+len(b.marker) <= room {
			last[s.seamAt(at, character, b)] = at
		}
	}
	if at == len(s.text) && s.blockAround(at) == nil {
		return at
	}
	farthest := 0
	for rank := betweenBlocks; rank > lastResort; rank-- {
		if last[rank] > start+(at-start)/2 {
			return last[rank]
		}
		farthest = max(farthest, last[rank])
	}
	if farthest == 0 {
		farthest = last[lastResort]
	}
	if farthest == 0 {
		return start + codePointsWithin(s.text[start:], max(room/4, 2))
	}
	return farthest
}

// seamAt ranks a cut at the position, which is after the character and in b, if any.
func (s *splitter) seamAt(at int, character string, b *block) seam {
	before, _ := utf8.DecodeLastRuneInString(character)
	after, _ := utf8.DecodeRuneInString(s.text[at:])
	switch {
	case b != nil && (at <= b.body.Start || at >= b.body.End-1):
		return lastResort
	case b == nil && s.code.Cover(at) && s.code[0].Start < at:
		return lastResort
	case before == '\n' && b == nil && s.startsBlock(at):
		return betweenBlocks
	case before == '\n':
		return betweenLines
	case strings.ContainsRune("`~", after) && (b != nil || strings.HasPrefix(s.text[at:], "~~~")), b != nil && strings.ContainsRune("`~", before):
		return lastResort // alone at the edge of a part, these could be a fence
	case strings.ContainsRune("。！？｡", before) && !unicode.In(after, unicode.Pe, unicode.Pf, unicode.Po):
		return betweenSentences
	case !unicode.IsSpace(before) && !strings.ContainsRune("、，」』", before):
		return betweenCharacters
	case at >= 2 && strings.IndexByte(".!?", s.text[at-2]) >= 0:
		return betweenSentences
	}
	return betweenWords
}

// startsBlock reports whether the line at the position opens a fence or follows a blank line.
func (s *splitter) startsBlock(at int) bool {
	return len(s.blocks) > 0 && s.blocks[0].Start == at ||
		strings.HasSuffix(strings.TrimRight(s.text[:at-1], " \t\r"), "\n")
}

func units(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// codePointsWithin returns the length of the longest prefix of s that has at most so many units.
func codePointsWithin(s string, room int) int {
	for at, r := range s {
		if room -= utf16.RuneLen(r); room < 0 {
			return at
		}
	}
	return len(s)
}
