package markdown

import (
	"strings"

	"baton/core"
)

const ticks = "```"

// scanChat reads what people type in Slack and Discord. Blocks are found
// first, so that a stray backtick before one cannot pair with one inside it.
func scanChat(text string, dialect core.Dialect) Layout {
	var layout Layout
	var blocks Spans
	for at := 0; at < len(text); {
		block := nextChatBlock(text, at)
		for at < block.Start {
			end := paragraphEnd(text[:block.Start], at)
			layout.Code = appendCodeSpans(layout.Code, text, at, end, dialect == core.DiscordText)
			at = end
		}
		if block.Start < block.End {
			blocks = append(blocks, block)
			layout.Code = append(layout.Code, block)
		}
		at = block.End
	}
	for start := 0; start < len(text); {
		end, next := lineAt(text, start)
		for blocks.Cover(end) { // a block belongs to the line that opens it
			end, next = lineAt(text, blocks[0].End)
		}
		line := strings.TrimLeft(text[start:end], " \t")
		if dialect == core.DiscordText && strings.HasPrefix(line, ">>>") {
			next = len(text)
		}
		if strings.HasPrefix(line, ">") {
			layout.Quotes = extend(layout.Quotes, start, next)
		}
		start = next
	}
	return layout
}

// nextChatBlock returns the first block from at on, or an empty span at the end of text.
func nextChatBlock(text string, at int) core.Span {
	before, _, _ := strings.Cut(text[at:], ticks)
	start := at + len(before)
	body := start + runOf(text[start:], '`')
	inside, _, _ := strings.Cut(text[body:], ticks)
	end := body + len(inside)
	closer := runOf(text[end:], '`')
	if closer >= 2*len(ticks) && body-start == len(ticks) {
		closer = len(ticks) // the rest opens the next block
	}
	return core.Span{Start: start, End: end + closer}
}

// paragraphEnd returns the end of the first blank line from start on.
func paragraphEnd(text string, start int) int {
	for {
		end, next := lineAt(text, start)
		if isBlank(text[start:end]) {
			return next
		}
		start = next
	}
}
