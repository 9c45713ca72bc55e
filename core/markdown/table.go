package markdown

import (
	"regexp"
	"strings"

	"github.com/rivo/uniseg"
)

var (
	delimiterRow = regexp.MustCompile(`^\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?\s*$`)
	bold         = regexp.MustCompile(`\*\*([^*\s](?:[^*]*[^*\s])?)\*\*`)
)

// maxGrowth is how many times its own size a table may take once it is padded.
// Past that, which takes a huge cell above many rows, it is fenced as written.
const maxGrowth = 16

// table is a table as GitHub writes them.
type table struct {
	margin     string     // the indentation and quotation marks before each row
	rows       [][]string // the header first
	delimiters []string   // they say how each column is aligned
	source     []string
	end        int
}

// FenceTables turns each table outside code into a fenced block whose columns line up.
func FenceTables(text string) string {
	if !strings.Contains(text, "|") {
		return text
	}
	var out strings.Builder
	blocks := scanMarkdown(text).blocks
	done := 0
	for start := 0; start < len(text); {
		blocks.Cover(start)
		if t, found := readTable(text, start, blocks); found {
			out.WriteString(text[done:start])
			out.WriteString(t.margin + strings.ReplaceAll(Fence("", t.layOut()), "\n", "\n"+t.margin))
			done, start = t.end, t.end
		}
		_, start = lineAt(text, start)
	}
	return out.String() + text[done:]
}

// readTable reads the table whose header is the line at start, if it is one.
func readTable(text string, start int, blocks Spans) (table, bool) {
	var t table
	for start < len(text) {
		end, next := lineAt(text, start)
		row := strings.TrimLeft(text[start:end], " \t>")
		margin := text[start : end-len(row)]
		if len(t.source) == 0 {
			t.margin = margin
		}
		if !strings.Contains(row, "|") || strings.TrimSpace(margin) != strings.TrimSpace(t.margin) ||
			len(margin) > maxMargin || blocks.Cover(start+len(margin)) || blocks.Cover(end-1) {
			break
		}
		if len(t.source) != 1 {
			t.rows = append(t.rows, cells(row))
		} else if t.delimiters = cells(row); !delimiterRow.MatchString(row) || len(t.delimiters) != len(t.rows[0]) {
			break
		}
		t.source, t.end, start = append(t.source, row), end, next
	}
	return t, len(t.source) >= 2
}

// cells splits a row at the bars that are neither escaped nor in code.
func cells(row string) []string {
	row = strings.TrimPrefix(strings.TrimSpace(row), "|")
	code := Spans(appendCodeSpans(nil, row, 0, len(row), true))
	var cells []string
	start := 0
	for at := range len(row) {
		if row[at] == '|' && !isEscaped(row, at) && !code.Cover(at) {
			cells, start = append(cells, plain(row[start:at])), at+1
		}
	}
	if start < len(row) {
		cells = append(cells, plain(row[start:]))
	}
	return cells
}

// plain drops the markup that would show as such in a code block.
func plain(cell string) string {
	cell = strings.ReplaceAll(strings.ReplaceAll(cell, `\|`, "|"), "\t", " ")
	var out strings.Builder
	at := 0
	for _, span := range appendCodeSpans(nil, cell, 0, len(cell), true) {
		out.WriteString(unbold(cell[at:span.Start]) + strings.Trim(cell[span.Start:span.End], "`"))
		at = span.End
	}
	return strings.TrimSpace(out.String() + unbold(cell[at:]))
}

func unbold(s string) string {
	if !strings.Contains(s, "**") {
		return s
	}
	return bold.ReplaceAllString(s, "$1")
}

func (t table) layOut() string {
	var widths []int
	total := 0
	for _, row := range t.rows {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			grown := max(widths[column], uniseg.StringWidth(cell), 1)
			total, widths[column] = total+grown-widths[column], grown
		}
	}
	source := strings.Join(t.source, "\n")
	if (total+2*len(widths))*len(t.source) > maxGrowth*len(source) {
		return source
	}
	rule := make([]string, len(widths))
	for column, width := range widths {
		rule[column] = strings.Repeat("-", width)
	}
	lines := []string{t.pad(t.rows[0], widths), t.pad(rule, widths)}
	for _, row := range t.rows[1:] {
		lines = append(lines, t.pad(row, widths))
	}
	return strings.Join(lines, "\n")
}

func (t table) pad(row []string, widths []int) string {
	var out strings.Builder
	for column, cell := range row {
		spare, left := widths[column]-uniseg.StringWidth(cell), 0
		if column < len(t.delimiters) && strings.HasSuffix(t.delimiters[column], ":") {
			if left = spare; strings.HasPrefix(t.delimiters[column], ":") {
				left /= 2
			}
		}
		out.WriteString(strings.Repeat(" ", left) + cell + strings.Repeat(" ", spare-left+2))
	}
	return strings.TrimRight(out.String(), " ")
}
