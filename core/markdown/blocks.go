package markdown

import (
	"slices"
	"strings"

	"baton/core"
)

// maxDepth bounds the nesting of lists and quotations, and so the work for
// each line. What is nested deeper counts as code.
const maxDepth = 32

// quotation stands in the stack of containers, beside the indentations of list items.
const quotation = -1

// fence is a fenced block.
type fence struct {
	opener  core.Span // its backticks or tildes
	closer  core.Span // likewise; empty, at the end of the block, if it never closes
	body    core.Span // the lines between
	line    int       // the start of the opener's line
	midLine bool      // words come before the opener
}

// scanner follows CommonMark's block structure, without HTML. It departs from
// it where the author plainly means code: a fence may open in mid-line, and
// one in a list goes on through lines that are not indented.
type scanner struct {
	Layout
	text       string
	containers []int
	emptyItem  bool       // the innermost container is a list item with nothing in it yet
	paragraph  *core.Span // the open one, if any
	fence      *fence     // likewise
	counted    int        // the position up to which fenceRuns has been counted down
	fenceRuns  int        // the runs of three or more backticks after counted
}

func scanMarkdown(text string) Layout {
	s := scanner{text: text, fenceRuns: countFenceRuns(text)}
	for start := 0; start < len(text); {
		l := readLine(text, start)
		s.scanLine(&l)
		start = l.next
	}
	s.endParagraph()
	s.endFence(len(text), core.Span{Start: len(text), End: len(text)})
	return s.Layout
}

func (s *scanner) scanLine(l *line) {
	depth := s.continueContainers(l)
	if s.fence != nil {
		if !slices.Contains(s.containers[depth:], quotation) {
			s.scanFenced(l)
			return
		}
		s.endFence(l.start, core.Span{Start: l.start, End: l.start})
	}
	inParagraph := s.paragraph != nil && depth == len(s.containers)
	underline := inParagraph && isUnderline(l.rest)
	s.emptyItem = false
	for ; depth <= maxDepth; depth++ {
		container := quotation
		if !s.takeQuote(l) {
			if container = l.takeItem(inParagraph); container == 0 {
				break
			}
		}
		s.leave(depth)
		s.containers = append(s.containers, container)
		s.emptyItem, inParagraph = container != quotation && l.rest == "", false
	}
	s.scanLeaf(l, depth, underline)
}

// continueContainers returns how many of the open containers go on in l.
func (s *scanner) continueContainers(l *line) int {
	for depth, indent := range s.containers {
		switch {
		case indent == quotation:
			if !s.takeQuote(l) {
				return depth
			}
		case l.rest == "":
			if s.emptyItem && depth == len(s.containers)-1 {
				return depth
			}
		case l.indent < indent:
			return depth
		default:
			l.indent -= indent
		}
	}
	return len(s.containers)
}

func (s *scanner) takeQuote(l *line) bool {
	if !l.takeQuote() {
		return false
	}
	s.Quotes = extend(s.Quotes, l.start, l.next)
	return true
}

// leave ends the paragraph and all containers but the outer depth.
func (s *scanner) leave(depth int) {
	s.endParagraph()
	s.containers = s.containers[:depth]
}

// scanLeaf reads what is left of l inside its containers.
func (s *scanner) scanLeaf(l *line, depth int, underline bool) {
	indented := l.indent >= codeIndent
	switch marker := fenceMarker(l.rest); {
	case l.rest == "":
		s.leave(depth)
	case indented && s.paragraph == nil, depth > maxDepth:
		s.leave(depth)
		s.addBlock(l.at(), l.end)
	case indented:
		s.scanProse(l, l.at())
	case marker != "":
		s.leave(depth)
		s.startFence(l, core.Span{Start: l.at(), End: l.at() + len(marker)})
	case underline, isRule(l.rest):
		s.leave(depth)
	case isHeading(l.rest):
		s.leave(depth)
		s.scanProse(l, l.at())
		s.endParagraph()
	default:
		if s.paragraph == nil {
			s.leave(depth)
		}
		s.scanProse(l, l.at())
	}
}

// scanProse adds l, from start on, to the paragraph, up to a fence that opens in it.
func (s *scanner) scanProse(l *line, start int) {
	if s.paragraph == nil {
		s.paragraph = &core.Span{Start: start}
	}
	s.paragraph.End = l.end
	for run, paired := range pairBackticks(s.text, start, l.end, true) {
		if !paired && run.End-run.Start >= len(ticks) && s.opensFence(run, l) {
			s.paragraph.End = run.Start
			s.endParagraph()
			s.startFence(l, run)
			s.fence.midLine = true
			return
		}
	}
}

// opensFence tells "Patch: ```diff" from "type ``` to start a block". A run
// that stands in a sentence opens a fence only if a later one is left to close it.
func (s *scanner) opensFence(run core.Span, l *line) bool {
	after := s.text[run.End:l.end]
	if isBlank(after) || !endsWord(after) {
		return true
	}
	s.fenceRuns -= countFenceRuns(s.text[s.counted:run.End])
	s.counted = run.End
	return s.fenceRuns%2 == 1
}

func endsWord(after string) bool {
	return startsWithGap(after) || strings.IndexByte(".,;:!?)", after[0]) >= 0
}

func countFenceRuns(text string) (n int) {
	for _, length := range backticks(text) {
		if length >= len(ticks) {
			n++
		}
	}
	return n
}

func (s *scanner) endParagraph() {
	if s.paragraph != nil {
		s.Code = appendCodeSpans(s.Code, s.text, s.paragraph.Start, s.paragraph.End, true)
		s.paragraph = nil
	}
}

func (s *scanner) addBlock(start, end int) {
	block := core.Span{Start: start, End: end}
	s.Code, s.blocks = append(s.Code, block), append(s.blocks, block)
}

func (s *scanner) startFence(l *line, opener core.Span) {
	s.fence = &fence{opener: opener, body: core.Span{Start: l.next}, line: l.start}
}

// scanFenced looks in l for the end of the open fence.
func (s *scanner) scanFenced(l *line) {
	opener := s.fence.opener
	wanted := opener.End - opener.Start
	if n := runOf(l.rest, s.text[opener.Start]); n >= wanted && isBlank(l.rest[n:]) && (l.indent < codeIndent || s.fence.midLine) {
		s.endFence(l.start, core.Span{Start: l.at(), End: l.at() + n})
		return
	}
	if !s.fence.midLine {
		return
	}
	// Who opens a fence in mid-line may close it so too.
	for at, n := range backticks(l.rest) {
		if n >= wanted && endsWord(l.rest[at+n:]) {
			at += l.at()
			s.endFence(at, core.Span{Start: at, End: at + n})
			s.scanProse(l, at+n)
			return
		}
	}
}

func (s *scanner) endFence(bodyEnd int, closer core.Span) {
	if s.fence == nil {
		return
	}
	s.fence.body.End, s.fence.closer = bodyEnd, closer
	s.addBlock(s.fence.opener.Start, closer.End)
	s.fences = append(s.fences, *s.fence)
	s.fence = nil
}
