package core

import "strings"

// Dialect names the rules by which a text marks code and quotations.
type Dialect string

const (
	Markdown    Dialect = "markdown"
	SlackText   Dialect = "slack"
	DiscordText Dialect = "discord"
)

// Span is the bytes [Start, End) of a text.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// MarkKind says what the platform knows a stretch of text to be.
type MarkKind string

const (
	MarkBot    MarkKind = "bot"    // a mention of baton itself; reads "@baton"
	MarkPerson MarkKind = "person" // a mention of a person or another bot; reads "@Name"
	MarkGroup  MarkKind = "group"  // a role or user group; reads "@Name"
	MarkLink   MarkKind = "link"   // a link or an address, with its label
	MarkQuote  MarkKind = "quote"  // words that are not the author's: a forward, a preview, an embed
)

// Mark is a stretch of text that the platform gave a meaning.
type Mark struct {
	Span
	Kind MarkKind `json:"kind"`
}

// Text is a message as its author saw it: the adapter has decoded entities
// and turned tokens into words. Marks are in order and do not overlap.
type Text struct {
	Body    string
	Dialect Dialect
	Marks   []Mark
}

// Map rewrites the body piece by piece, so that each mark keeps its words.
func (t Text) Map(rewrite func(string) string) Text {
	var body strings.Builder
	var marks []Mark
	at := 0
	for _, mark := range t.Marks {
		body.WriteString(rewrite(t.Body[at:mark.Start]))
		start := body.Len()
		body.WriteString(rewrite(t.Body[mark.Start:mark.End]))
		marks = append(marks, Mark{Span{start, body.Len()}, mark.Kind})
		at = mark.End
	}
	body.WriteString(rewrite(t.Body[at:]))
	return Text{Body: body.String(), Dialect: t.Dialect, Marks: marks}
}
