package slack

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"baton/core"
)

// spoken lists the subtypes that somebody wrote. The others are joins, topics and the like.
var spoken = []string{"", "file_share", "thread_broadcast", "bot_message", "me_message"}

// isOwn never trusts username, which any app may set.
func isOwn(self *slack.AuthTestResponse, m message) bool {
	return m.User == self.UserID || m.BotID != "" && m.BotID == self.BotID
}

func isInput(self *slack.AuthTestResponse, m message) bool {
	return m.TS != "" && slices.Contains(spoken, m.Subtype) && !isOwn(self, m)
}

func (c *Chat) decode(ctx context.Context, in core.Channel, direct bool, m message) (core.Message, error) {
	author, err := c.author(ctx, m.User, m.BotID, m.Username)
	if err != nil {
		return core.Message{}, err
	}
	return core.Message{
		Thread:   core.Thread{Channel: in, ID: core.ThreadID(m.thread()), Direct: direct},
		ID:       core.MessageID(m.TS),
		Opens:    m.thread() == m.TS,
		Author:   author,
		Text:     c.decodeText(ctx, m.Text, quotations(m)...),
		Files:    c.attachments(ctx, m.Files),
		SentAt:   m.TS.time(),
		EditedAt: m.Edited.TS.time(),
	}, nil
}

// quotations returns what a message shows besides its text, in Slack's encoding.
func quotations(m message) []string {
	var shown []string
	for _, block := range m.Blocks {
		if block.Type == "rich_text" && m.Text != "" {
			continue // the text says the same
		}
		if words := block.words(); words != m.Text {
			shown = append(shown, words)
		}
	}
	quotes := []string{joinLines(shown)}
	for _, a := range m.Attachments {
		quotes = append(quotes, a.words())
	}
	return quotes
}

func (a attachment) words() string {
	title := a.Title
	if a.TitleLink != "" {
		title = "<" + a.TitleLink + "|" + title + ">"
	}
	lines := []string{a.Pretext, title, a.Text}
	for _, field := range a.Fields {
		lines = append(lines, field.Title+": "+field.Value)
	}
	lines = append(lines, wordsOf(a.Blocks)...)
	return joinLines([]string{a.Author, cmp.Or(joinLines(lines), a.Fallback)})
}

func (n node) words() string {
	var text string
	var inner node
	if strings.HasPrefix(string(n.Text), "{") && unmarshal(n.Text, &inner) == nil {
		text = inner.words()
	} else {
		_ = unmarshal(n.Text, &text) // most nodes have none
	}
	switch n.Type {
	case "actions":
		return ""
	case "user":
		return "<@" + n.UserID + ">"
	case "link":
		return "<" + escape(n.URL) + "|" + escape(text) + ">"
	case "text", "raw_text":
		return escape(text)
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		return strings.Join(wordsOf(n.Elements), "")
	}
	lines := slices.Concat([]string{text}, wordsOf(n.Fields), wordsOf(n.Elements))
	for _, row := range n.Rows {
		lines = append(lines, strings.Join(wordsOf(row), " | "))
	}
	return joinLines(lines)
}

func wordsOf(nodes []node) []string {
	words := make([]string, len(nodes))
	for i, n := range nodes {
		words[i] = n.words()
	}
	return words
}

func joinLines(lines []string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
