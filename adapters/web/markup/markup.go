// Package markup turns untrusted text into HTML. The result has no script, no
// raw HTML and no image, and takes a bounded time for each byte of input.
package markup

import (
	"fmt"
	"html"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"baton/core"
	"baton/core/markdown"
	"baton/core/route"
)

// Render returns the text as HTML, with its mentions marked. Only Markdown is
// formatted: in a chat's dialect, code is set apart and the rest is as typed.
func Render(t core.Text, mentions []core.Mention) template.HTML {
	// The text may have been cut since the decision.
	mentions = slices.DeleteFunc(slices.Clone(mentions), func(m core.Mention) bool { return m.Start == m.End || m.End > len(t.Body) })
	if t.Dialect == core.Markdown && tame(t.Body) {
		source, context := []byte(t.Body), parser.NewContext()
		context.Set(mentionsKey, mentions)
		document := converter().Parser().Parse(text.NewReader(source), parser.WithContext(context))
		var out strings.Builder
		if linkBytes(document) <= mostLinkBytes && converter().Renderer().Render(&out, source, document) == nil {
			return template.HTML(out.String())
		}
	}
	return plain(t, mentions)
}

// Markdown is Render for baton's own words.
func Markdown(body string) template.HTML {
	return Render(core.Text{Body: body, Dialect: core.Markdown}, nil)
}

func plain(t core.Text, mentions []core.Mention) template.HTML {
	var out strings.Builder
	at := 0
	prose := func(end int) {
		for ; len(mentions) > 0 && mentions[0].End <= end; mentions = mentions[1:] {
			if m := mentions[0]; m.Start >= at {
				out.WriteString(html.EscapeString(t.Body[at:m.Start]) + mark(t.Body[m.Start:m.End], m))
				at = m.End
			}
		}
		out.WriteString(html.EscapeString(t.Body[at:end]))
	}
	for _, span := range markdown.Scan(t.Body, t.Dialect).Code {
		prose(span.Start)
		code, form := t.Body[span.Start:span.End], "<code>%s</code>"
		if strings.HasPrefix(code, "```") || strings.Contains(code, "\n") {
			form = "<pre><code>%s</code></pre>"
		}
		fmt.Fprintf(&out, form, html.EscapeString(strings.Trim(code, "`\n")))
		at = span.End
	}
	prose(len(t.Body))
	return template.HTML(`<div class="typed">` + out.String() + "</div>")
}

func mark(words string, m core.Mention) string {
	class := "at"
	if m.Reason == core.Called || m.Reason == core.ByDefault {
		class = "at call"
	}
	return fmt.Sprintf(`<span class="%s" title="%s">%s</span>`, class, html.EscapeString(words+" "+route.Describe(m)), html.EscapeString(words))
}

// converter has no parser for HTML, so that tags stay text.
var converter = sync.OnceValue(func() goldmark.Markdown {
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(v util.PrioritizedValue) bool { return v.Value == parser.NewHTMLBlockParser() })
	inlines := slices.DeleteFunc(parser.DefaultInlineParsers(), func(v util.PrioritizedValue) bool { return v.Value == parser.NewRawHTMLParser() })
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(blocks...),
			parser.WithInlineParsers(append(inlines, util.Prioritized(mentionParser{}, 1))...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.Strikethrough, extension.Linkify, extension.TaskList,
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(goldhtml.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(safeRenderer{}, 1))),
	)
})

var (
	mentionsKey = parser.NewContextKey()
	mentionKind = ast.NewNodeKind("Mention")
)

type mentionNode struct {
	ast.BaseInline
	core.Mention
}

func (*mentionNode) Kind() ast.NodeKind              { return mentionKind }
func (n *mentionNode) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

type mentionParser struct{}

func (mentionParser) Trigger() []byte { return []byte{'@'} }

func (mentionParser) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	mentions := context.Get(mentionsKey).([]core.Mention)
	line, segment := block.PeekLine()
	at, found := slices.BinarySearchFunc(mentions, segment.Start, func(m core.Mention, start int) int { return m.Start - start })
	if !found || mentions[at].End-segment.Start > len(line) {
		return nil
	}
	block.Advance(mentions[at].End - segment.Start)
	return &mentionNode{Mention: mentions[at]}
}

// safeRenderer shows an image as a link, and links only to the web and to mail.
type safeRenderer struct{}

var safeAddress = regexp.MustCompile(`(?i)^(https?://|mailto:)`)

func (safeRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(mentionKind, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if m := node.(*mentionNode).Mention; entering {
			_, err = w.WriteString(mark(string(source[m.Start:m.End]), m))
		}
		return ast.WalkContinue, err
	})
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		r.Register(kind, renderLink)
	}
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	address, label := destination(node), ""
	if auto, ok := node.(*ast.AutoLink); ok {
		address, label = auto.URL(source), string(auto.Label(source))
	} else if !node.HasChildren() {
		label = string(address)
	}
	opening, closing := `<span title="%s">%s`, "</span>"
	if safeAddress.Match(address) {
		opening, closing = `<a href="%s" target="_blank" rel="noopener noreferrer">%s`, "</a>"
	}
	if entering {
		closing = fmt.Sprintf(opening, html.EscapeString(string(util.URLEscape(address, true))), html.EscapeString(label))
	}
	_, err := w.WriteString(closing)
	return ast.WalkContinue, err
}

func destination(node ast.Node) []byte {
	switch n := node.(type) {
	case *ast.Link:
		return n.Destination
	case *ast.Image:
		return n.Destination
	default:
		return nil
	}
}
