package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 1 << 20
	textCure     = "it must be a readable file of at most 1 MB, saved as UTF-8"
)

// readText reads a file as an editor shows it, whatever its byte-order mark and line ends.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxFileBytes:
		return "", errors.New("the file is too large")
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return "", errors.New("the file is not UTF-8 text")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

// node is a TOML value that knows its line. Decoding into structs would stop
// at the first wrong type, and would leave later checks without a place to name.
type node struct {
	key      string // in lower case; "" in an array
	line     int
	kind     unstable.Kind // Table, Array or that of a scalar
	text     string
	children []*node
}

func (n *node) child(key string) *node {
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (n *node) add(key string, line int, kind unstable.Kind) *node {
	c := &node{key: key, line: line, kind: kind}
	n.children = append(n.children, c)
	return c
}

// parse returns the top table, or nil if the text is not TOML.
func (r *reader) parse(text string) *table {
	var checked map[string]any
	if err := toml.Unmarshal([]byte(text), &checked); err != nil {
		r.failSyntax(text, err)
		return nil
	}
	b := builder{}
	for i, c := range []byte(text) {
		if c == '\n' {
			b.lineEnds = append(b.lineEnds, uint32(i))
		}
	}
	var p unstable.Parser
	p.Reset([]byte(text))
	top := &node{kind: unstable.Table}
	current := top
	for p.NextExpression() {
		switch e := p.Expression(); e.Kind {
		case unstable.KeyValue:
			b.assign(current, e)
		case unstable.ArrayTable:
			parent, key, line := b.walk(top, e)
			current = parent.ensure(key, line, unstable.Array).add("", line, unstable.Table)
		default:
			parent, key, line := b.walk(top, e)
			current = parent.ensure(key, line, unstable.Table)
		}
	}
	return r.section(top, topLevel)
}

func (r *reader) failSyntax(text string, err error) {
	line, source := 0, ""
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = located.Position()
		source = strings.Split(text+"\n", "\n")[line-1]
	}
	cure := `write key = "text", with text in straight quotes and each key once`
	switch {
	case strings.ContainsAny(source, "“”‘’"):
		cure = `replace the curly quotes with straight ones (")`
	case strings.ContainsAny(source, "\u00a0\u3000\u200b\ufeff"):
		cure = "the line holds an invisible or non-breaking space: type it again"
	case strings.Contains(source, `\`):
		cure = "put text with a backslash in 'single quotes'"
	}
	r.fail(line, fmt.Sprintf("this is not valid TOML (%s)", strings.TrimPrefix(err.Error(), "toml: ")), cure)
}

func (n *node) ensure(key string, line int, kind unstable.Kind) *node {
	if c := n.child(key); c != nil {
		return c
	}
	return n.add(key, line, kind)
}

type builder struct{ lineEnds []uint32 }

func (b builder) line(n *unstable.Node) int {
	before, _ := slices.BinarySearch(b.lineEnds, n.Raw.Offset)
	return before + 1
}

// walk follows a dotted key to the table that holds its last part.
func (b builder) walk(from *node, e *unstable.Node) (parent *node, key string, line int) {
	for parts := e.Key(); parts.Next(); {
		key, line = strings.ToLower(string(parts.Node().Data)), b.line(parts.Node())
		if parts.IsLast() {
			break
		}
		from = from.ensure(key, line, unstable.Table)
		if from.kind == unstable.Array && len(from.children) > 0 {
			from = from.children[len(from.children)-1]
		}
	}
	return from, key, line
}

func (b builder) assign(to *node, e *unstable.Node) {
	parent, key, line := b.walk(to, e)
	b.fill(parent.add(key, line, e.Value().Kind), e.Value())
}

func (b builder) fill(n *node, value *unstable.Node) {
	switch value.Kind {
	case unstable.InlineTable:
		n.kind = unstable.Table
		for entries := value.Children(); entries.Next(); {
			b.assign(n, entries.Node())
		}
	case unstable.Array:
		for items := value.Children(); items.Next(); {
			item := items.Node()
			b.fill(n.add("", max(n.line, b.line(item)), item.Kind), item)
		}
	default:
		n.text = string(value.Data)
	}
}
