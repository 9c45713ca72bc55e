package slack

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"baton/core"
	"baton/core/markdown"
)

// namesTimeout bounds the lookups that only make a message nicer to read.
const namesTimeout = time.Second

var (
	tokenPattern = regexp.MustCompile(`<([@#!][^<>|\s]+|[a-zA-Z][a-zA-Z0-9+.-]*:[^<>|\s]+|!date\^[^<>|]+)(?:\|([^<>]*))?>`)
	escape       = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape     = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace
)

// decodeText turns Slack's encoding into what the author saw, with each of
// the quotes marked as someone else's words.
func (c *Chat) decodeText(ctx context.Context, wire string, quotes ...string) core.Text {
	ctx, cancel := context.WithTimeout(ctx, namesTimeout)
	defer cancel()

	var body strings.Builder
	var marks []core.Mark
	write := func(words string, kind core.MarkKind) {
		start := body.Len()
		body.WriteString(words)
		if kind != "" {
			marks = append(marks, core.Mark{Span: core.Span{Start: start, End: body.Len()}, Kind: kind})
		}
	}
	c.scan(ctx, wire, write)
	for _, quote := range quotes {
		if quote == "" {
			continue
		}
		if body.Len() > 0 {
			write("\n\n", "")
		}
		var words strings.Builder
		c.scan(ctx, quote, func(s string, _ core.MarkKind) { words.WriteString(s) })
		write("> "+strings.ReplaceAll(words.String(), "\n", "\n> "), core.MarkQuote)
	}
	return core.Text{Body: body.String(), Dialect: core.SlackText, Marks: marks}
}

// scan finds tokens before it decodes entities, so a typed "<@U1>" stays text.
func (c *Chat) scan(ctx context.Context, wire string, write func(string, core.MarkKind)) {
	for {
		at := tokenPattern.FindStringIndex(wire)
		if at == nil {
			write(unescape(wire), "")
			return
		}
		write(unescape(wire[:at[0]]), "")
		target, label, _ := strings.Cut(wire[at[0]+1:at[1]-1], "|")
		write(c.readToken(ctx, unescape(target), unescape(label)))
		wire = wire[at[1]:]
	}
}

// readToken falls back on the label or the id when a name cannot be looked up.
func (c *Chat) readToken(ctx context.Context, target, label string) (string, core.MarkKind) {
	switch id := target[1:]; target[0] {
	case '@':
		if self := c.self.Load(); self != nil && id == self.UserID {
			return "@baton", core.MarkBot
		}
		who, _ := c.person(ctx, id)
		return "@" + markdown.Line(cmp.Or(who.name, label, id), maxNameRunes), core.MarkPerson
	case '#':
		if label == "" {
			where, _ := c.place(ctx, id)
			label = where.name
		}
		return "#" + cmp.Or(label, id), core.MarkLink
	case '!':
		return c.readSpecial(ctx, id, label)
	}
	_, address, _ := strings.Cut(target, ":")
	switch label {
	case "":
		return strings.TrimPrefix(target, "mailto:"), core.MarkLink
	case target, strings.TrimPrefix(address, "//"): // the client made a link of what was typed
		return label, core.MarkLink
	}
	return label + " (" + target + ")", core.MarkLink
}

func (c *Chat) readSpecial(ctx context.Context, target, label string) (string, core.MarkKind) {
	switch kind, id, _ := strings.Cut(target, "^"); kind {
	case "here", "channel", "everyone":
		return "@" + kind, core.MarkGroup
	case "subteam":
		if label == "" {
			groups, _ := c.userGroups(ctx)
			for _, group := range groups {
				if group.ID == id {
					label = group.Handle
				}
			}
		}
		return "@" + cmp.Or(strings.TrimPrefix(label, "@"), id), core.MarkGroup
	}
	return cmp.Or(label, target), core.MarkLink // a date, or a kind that is new
}
