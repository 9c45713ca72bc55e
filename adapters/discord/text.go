package discord

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/core"
)

// token matches what the client shows as a name, a time or an emoji. A
// backslash before it makes the client show it as it is.
var token = regexp.MustCompile(`\\?<(?:(@[!&]?|#)(\d+)|t:(-?\d+)(?::[a-zA-Z])?|a?(:\w+:)\d+|(/[^:<>\n]+):\d+)>`)

// textBuilder turns a message into the words that its author saw.
type textBuilder struct {
	bot   string
	users []user
	roles map[string]role
	known *directory

	body  strings.Builder
	marks []core.Mark
}

func (b *textBuilder) text() core.Text {
	return core.Text{Body: b.body.String(), Dialect: core.DiscordText, Marks: b.marks}
}

func (b *textBuilder) write(s string, kind core.MarkKind) {
	start := b.body.Len()
	b.body.WriteString(s)
	if kind != "" {
		b.marks = append(b.marks, core.Mark{Span: core.Span{Start: start, End: b.body.Len()}, Kind: kind})
	}
}

func (b *textBuilder) paragraph(s string, kind core.MarkKind) {
	if s == "" {
		return
	}
	if b.body.Len() > 0 {
		b.body.WriteString("\n\n")
	}
	b.write(s, kind)
}

// say adds the author's own words.
func (b *textBuilder) say(content string) {
	at := 0
	for _, span := range token.FindAllStringIndex(content, -1) {
		b.write(content[at:span[0]], "")
		b.write(b.read(content[span[0]:span[1]]))
		at = span[1]
	}
	b.write(content[at:], "")
}

// quote adds words that are not the author's, and so call nobody.
func (b *textBuilder) quote(lines ...string) {
	lines = slices.DeleteFunc(lines, func(s string) bool { return s == "" })
	b.paragraph(b.words(strings.Join(lines, "\n")), core.MarkQuote)
}

// words replaces the tokens in s, and marks nothing.
func (b *textBuilder) words(s string) string {
	return token.ReplaceAllStringFunc(s, func(t string) string {
		words, _ := b.read(t)
		return words
	})
}

// read leaves a token as it is if it names nothing that baton knows.
func (b *textBuilder) read(t string) (string, core.MarkKind) {
	if strings.HasPrefix(t, `\`) {
		return t, ""
	}
	parts := token.FindStringSubmatch(t)
	sigil, id, unix, literal := parts[1], parts[2], parts[3], cmp.Or(parts[4], parts[5])
	switch sigil {
	case "@", "@!":
		if id == b.bot {
			return "@baton", core.MarkBot
		}
		if i := slices.IndexFunc(b.users, func(u user) bool { return u.ID == id }); i >= 0 {
			return "@" + inert(b.users[i].name(b.users[i].Member)), core.MarkPerson
		}
	case "@&":
		// The picker offers the bot's own role beside the bot, under the same name.
		if r, ok := b.roles[id]; ok && r.Tags.BotID == b.bot {
			return "@baton", core.MarkBot
		} else if ok {
			return "@" + inert(r.Name), core.MarkGroup
		}
	case "#":
		if ch, ok := b.known.channel(id); ok {
			return "#" + inert(ch.Name), core.MarkLink
		}
	}
	if n, err := strconv.ParseInt(unix, 10, 64); err == nil {
		return time.Unix(n, 0).UTC().Format("2006-01-02 15:04 MST"), ""
	}
	return cmp.Or(literal, t), ""
}

// inert keeps a name from opening or closing code in the text around it.
func inert(name string) string { return strings.ReplaceAll(name, "`", "'") }

// extras lists the text that a message shows outside its content.
func (b body) extras() []string {
	var lines []string
	for _, e := range b.Embeds {
		lines = append(lines, e.Author.Name, e.Title, e.URL, e.Description)
		for _, field := range e.Fields {
			lines = append(lines, field.Name+": "+field.Value)
		}
		lines = append(lines, e.Footer.Text)
	}
	return appendComponents(lines, b.Components)
}

func appendComponents(lines []string, components []component) []string {
	for _, c := range components {
		lines = appendComponents(append(lines, c.Content), c.Components)
	}
	return lines
}
