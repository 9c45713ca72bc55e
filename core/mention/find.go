// Package mention reads the at signs of a text in two pure stages. Find says
// which of them could be calls, knowing no names. Match says which agent a
// name means, knowing no text. Neither alters the text, and time is linear in it.
package mention

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"baton/core"
	"baton/core/markdown"
)

const atSigns = "@＠"

// Place is where in its line a candidate stands. A later one is a stronger claim.
type Place int

const (
	InSentence Place = iota
	OpensItem        // after a bullet or a number
	OpensLine
)

// Candidate is one at sign with the name after it.
type Candidate struct {
	core.Span
	Name  string // as written
	Place Place  // names in a row share the place of the first
	// Flaw is why it cannot call whatever its name, or "". With one of
	// core.NoSpace, core.FullWidth and core.GroupName it may still be offered.
	Flaw core.Reason
}

// Find yields a Candidate for every at sign of text, in order.
func Find(text core.Text) iter.Seq[Candidate] {
	return func(yield func(Candidate) bool) {
		body := text.Body
		if nextAtSign(body, 0) == len(body) {
			return
		}
		layout := markdown.Scan(withoutMarks(text), text.Dialect)
		f := finder{body: body, marks: text.Marks, code: layout.Code, quotes: layout.Quotes}
		for at := nextAtSign(body, 0); at < len(body); at = nextAtSign(body, at+1) {
			if !yield(f.read(at)) {
				return
			}
		}
	}
}

func nextAtSign(body string, at int) int {
	for at < len(body) && body[at] != '@' && !strings.HasPrefix(body[at:], "＠") {
		at++
	}
	return at
}

// withoutMarks blots out the marked words, which the author did not type: a
// backtick in a forward or in a person's name must not pair with the author's.
func withoutMarks(text core.Text) string {
	if len(text.Marks) == 0 {
		return text.Body
	}
	body := []byte(text.Body)
	for _, mark := range text.Marks {
		for at := mark.Start; at < mark.End; at++ {
			if body[at] != '\n' {
				body[at] = 'x'
			}
		}
	}
	return string(body)
}

// finder holds what lies ahead in a text, and the candidate before.
type finder struct {
	body         string
	marks        []core.Mark
	code, quotes markdown.Spans
	previous     Candidate
}

func (f *finder) read(at int) Candidate {
	_, size := utf8.DecodeRuneInString(f.body[at:])
	rest := strings.TrimLeftFunc(f.body[at+size:], isNameRune)
	c := Candidate{Span: core.Span{Start: at, End: len(f.body) - len(rest)}}
	mark := f.markAt(at)
	if mark.Start == at && mark.Kind != "" && mark.Kind != core.MarkLink && mark.Kind != core.MarkQuote {
		c.End = max(mark.End, at+size)
	}
	c.Name = f.body[at+size : c.End]
	switch {
	case mark.Kind == core.MarkQuote || f.quotes.Cover(at):
		c.Flaw = core.InQuote
	case f.code.Cover(at):
		c.Flaw = core.InCode
	case mark.Kind == core.MarkLink:
		c.Flaw = core.InLink
	default:
		c.Flaw = f.flaw(c, mark)
		if c.Flaw != core.InAddress && c.Flaw != core.NoName {
			c.Place = f.place(at)
			f.previous = c
		}
	}
	return c
}

// markAt returns the mark that holds the byte at, or the zero Mark.
func (f *finder) markAt(at int) core.Mark {
	for len(f.marks) > 0 && f.marks[0].End <= at {
		f.marks = f.marks[1:]
	}
	if len(f.marks) > 0 && f.marks[0].Start <= at {
		return f.marks[0]
	}
	return core.Mark{}
}

// flaw judges an at sign that nothing hides.
func (f *finder) flaw(c Candidate, mark core.Mark) core.Reason {
	word, after := wordBefore(f.body[:c.Start]), f.body[c.End:]
	if f.previous.End == c.Start && f.previous.Flaw == core.BotName {
		word = "" // the platform's token stands apart without a space
	}
	switch {
	case mark.Kind == core.MarkBot:
		return core.BotName
	case mark.Kind == core.MarkGroup && mark.Start == c.Start:
		return core.GroupName
	case mark.Kind != "":
		return core.PersonName
	case c.Name == "":
		return core.NoName
	case continuesAddress(after), word != "" && !isDecoration(word, f.body[c.Start:]):
		return core.InAddress
	case word != "":
		return core.NoSpace
	case f.body[c.Start] != '@':
		return core.FullWidth
	}
	return ""
}

func isNameRune(r rune) bool {
	return r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// wordBefore returns what touches the end of before, back to white space or an at sign.
func wordBefore(before string) string {
	rest := strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(atSigns, r) })
	if rest == "" {
		return strings.TrimPrefix(before, "\uFEFF")
	}
	if last, _ := utf8.DecodeLastRuneInString(rest); !unicode.IsSpace(last) {
		return before[len(rest)-utf8.RuneLen(last):]
	}
	return before[len(rest):]
}

func continuesAddress(after string) bool {
	next, size := utf8.DecodeRuneInString(after)
	second, _ := utf8.DecodeRuneInString(after[size:])
	return next == '/' || strings.ContainsRune(atSigns, next) || next == '.' && unicode.IsLetter(second)
}

// isDecoration reports whether the word that touches an at sign is emphasis, a
// bracket or punctuation, and not the first half of an address.
func isDecoration(word, rest string) bool {
	if strings.ContainsAny(word, "/=") {
		return false
	}
	bare := strings.TrimRight(word, `*_~|"'`)
	if emphasis := word[len(bare):]; emphasis != "" {
		// Stars that never close mask an address: ***@backend.
		end := strings.IndexAny(rest, emphasis[len(emphasis)-1:]+"\n")
		if end < 0 || rest[end] == '\n' || rest[end-1] == ' ' {
			return false
		}
	}
	last, _ := utf8.DecodeLastRuneInString(bare)
	return bare == "" || strings.ContainsRune(",;:!?。、，；：！？→—", last) || unicode.In(last, unicode.Ps, unicode.Pi, unicode.Cf)
}

// place looks back from at, but no further than the candidate before.
func (f *finder) place(at int) Place {
	gap := f.body[min(f.previous.End, at):at]
	lineStart := strings.LastIndexAny(gap, "\n\r\u2028\u2029")
	if lineStart < 0 && f.previous.End > 0 {
		if f.previous.Place != InSentence && joinsNames(gap) {
			return f.previous.Place
		}
		return InSentence
	}
	lead := strings.TrimSpace(strings.TrimPrefix(gap[max(lineStart, 0):], "\uFEFF"))
	switch {
	case lead == "":
		return OpensLine
	case lead == "•" || lead == "◦" || markdown.ListMarker(lead) == len(lead):
		return OpensItem
	}
	return InSentence
}

// joinsNames reports whether gap is what stands between names in a row.
func joinsNames(gap string) bool {
	word := strings.TrimFunc(gap, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",，、", r) })
	return word == "" || word == "&" || strings.EqualFold(word, "and")
}
