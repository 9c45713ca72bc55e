package markup

import (
	"strings"

	"github.com/yuin/goldmark/ast"

	"baton/core/markdown"
)

// goldmark's time grows with the square of the punctuation in a paragraph and
// of the nesting on a line, and a table's with its columns times its rows.
const (
	mostPairs     = 2500 * 2500
	mostCells     = 50_000
	deepest       = 32
	mostLinkBytes = 1 << 20 // one long address can be referred to many times
)

// tame reports whether goldmark can parse body quickly. Code counts too, since
// only goldmark could say for sure what it takes for code.
func tame(body string) bool {
	var pairs, cells int       // in all
	var signs, rows, width int // of this paragraph
	for line := range strings.Lines(body + "\n\n") {
		if strings.Trim(line, " \t\r\n") == "" {
			pairs, cells = pairs+signs*signs, cells+rows*width
			signs, rows, width = 0, 0, 0
			continue
		}
		if depth(line) > deepest {
			return false
		}
		for _, r := range line {
			if strings.ContainsRune("[]*_~<`(", r) {
				signs++
			}
		}
		rows, width = rows+1, max(width, strings.Count(line, "|"))
	}
	return pairs <= mostPairs && cells <= mostCells
}

func depth(line string) (n int) {
	for ; n <= deepest; n++ {
		line = strings.TrimLeft(line, " \t")
		marker := markdown.ListMarker(line)
		if strings.HasPrefix(line, ">") {
			marker = 1
		} else if marker == 0 || strings.IndexAny(line[marker:], " \t") != 0 {
			break
		}
		line = line[marker:]
	}
	return n
}

func linkBytes(node ast.Node) int {
	n := len(destination(node))
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		n += linkBytes(child)
	}
	return n
}
