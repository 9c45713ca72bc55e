package markup

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"baton/core"
	"baton/core/route"
)

func render(body string, dialect core.Dialect) string {
	text := core.Text{Body: body, Dialect: dialect}
	return string(Render(text, route.Decide(text, route.Context{Roster: []string{"QA", "뉴스_봇"}}).Mentions))
}

func TestRender(t *testing.T) {
	for _, tt := range []struct {
		name, body, want string
		dialect          core.Dialect
	}{
		{"a call", "@뉴스_봇 go", `<span class="at call" title="@뉴스_봇 called 뉴스_봇">@뉴스_봇</span> go`, core.Markdown},
		{"not a call", "hi @mina", `title="@mina is not the name of an agent here"`, core.Markdown},
		{"a call in a list", "- a\n- @QA go", `<li><span class="at call"`, core.Markdown},
		{"code", "```go\n@QA <b>\n```", `<code class="language-go">@QA &lt;b&gt;`, core.Markdown},
		{"a tag", "use <T> here", "use &lt;T&gt; here", core.Markdown},
		{"a block of HTML", "<div>\nx\n</div>", "&lt;div&gt;", core.Markdown},
		{"an image", "![chart](https://x.example/a.png)", `rel="noopener noreferrer">chart</a>`, core.Markdown},
		{"a path", "[main.go](src/main.go)", `<span title="src/main.go">main.go</span>`, core.Markdown},
		{"a bare address", "see https://x.example/a?b&c.", `href="https://x.example/a?b&amp;c"`, core.Markdown},
		{"a table", "a|b\n-|-:\n1|2", `<td align="right">2</td>`, core.Markdown},
		{"a chat's fence", "@QA ```a\nb``` c", `</span> <pre><code>a` + "\nb</code></pre> c", core.SlackText},
		{"a long program", "```\n" + strings.Repeat("f(a[i], *p)\n", 400) + "```\n**end**", "<strong>end</strong>", core.Markdown},
	} {
		if got := render(tt.body, tt.dialect); !strings.Contains(got, tt.want) {
			t.Errorf("%s: got %.300q, want it to hold %q", tt.name, got, tt.want)
		}
	}
}

func TestSlowMarkdownIsShownAsTyped(t *testing.T) {
	for _, body := range []string{
		strings.Repeat("- ", 30_000), strings.Repeat(">", 60_000), strings.Repeat("1. ", 20_000), strings.Repeat("[a](", 15_000), strings.Repeat("*a_ ", 15_000),
		strings.Repeat("a|", 2000) + "\n" + strings.Repeat("-|", 2000) + "\n" + strings.Repeat("a\n", 4000),
		"[a]: http://x.example/" + strings.Repeat("a", 30_000) + strings.Repeat("\n\n[a]", 6000),
	} {
		if got := render(body, core.Markdown); !strings.HasPrefix(got, `<div class="typed">`) || len(got) < len(body) {
			t.Errorf("%.20q gave %.60q", body, got)
		}
	}
}

var (
	tag     = regexp.MustCompile(`<[^>]*>`)
	safeTag = regexp.MustCompile(`^</?(p|br|hr|em|strong|del|code|pre|div|span|a|ul|ol|li|h\d|blockquote|table|thead|tbody|tr|th|td|input)` +
		`( (class|title|target|rel|align|start|type|checked|disabled)="[^"]*"| href="(?i:https?://|mailto:)[^"]*")*>$`)
)

func TestNothingButSafeTags(t *testing.T) {
	pieces := []string{"<script>", "<img src=x ", "onerror=", `"`, "'", ">", "[", "![", "]", "](", ")", "]: ", "javascript:", "&#106;avascript:", "https://x.example/",
		"<", "```", "`", "\n", "\n\n", " ", "@QA", "@뉴스_봇", "a@b.example", "**", "|", "-|-", "- ", "[x] ", "\\", "\t", "\r"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var body strings.Builder
		for range random.IntN(16) {
			body.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, dialect := range []core.Dialect{core.Markdown, core.SlackText, core.DiscordText} {
			for _, found := range tag.FindAllString(render(body.String(), dialect), -1) {
				if !safeTag.MatchString(found) {
					t.Fatalf("%q as %s gave %s", &body, dialect, found)
				}
			}
		}
	}
}
