package discord

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/bwmarrin/discordgo"

	"baton/core"
	"baton/core/markdown"
)

const (
	// Of a message's 2,000 characters, the rest is kept for the sender's name,
	// the ping and the marker.
	textLimit       = 1800
	senderNameLimit = 64
	buttonsPerRow   = 5
	buttonLimit     = 80
	labelLimit      = 100 // of a thread's name, a description or a choice
)

var (
	deepHeading = regexp.MustCompile(`(?m)^#{4,6} `) // Discord has three levels
	pings       = strings.NewReplacer("@everyone", "@\u200beveryone", "@here", "@\u200bhere", "<@", "<@\u200b")
	emphasis    = strings.NewReplacer(`\`, `\\`, "_", `\_`, "*", `\*`, "~", `\~`, "|", `\|`, "`", "\\`")
)

// Split fences tables, which Discord does not draw.
func (c *Chat) Split(text string) []string {
	text = markdown.MapProse(markdown.PlainFences(markdown.FenceTables(markdown.Clean(text))), func(prose string) string {
		return pings.Replace(deepHeading.ReplaceAllString(prose, "### "))
	})
	return markdown.Split(text, textLimit)
}

// outgoing is the body of a post, an edit or a reply.
type outgoing struct {
	Content         string                           `json:"content"`
	Components      []discordgo.ActionsRow           `json:"components"` // an empty list removes buttons
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags,omitempty"`

	Nonce        string `json:"nonce,omitempty"`
	EnforceNonce bool   `json:"enforce_nonce,omitempty"`
	Username     string `json:"username,omitempty"`
	ThreadName   string `json:"thread_name,omitempty"`
}

// newOutgoing pings nobody and shows no link previews.
func newOutgoing(text string, rows [][]core.Button) outgoing {
	out := outgoing{
		Content:         text,
		Components:      []discordgo.ActionsRow{},
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
		Flags:           discordgo.MessageFlagsSuppressEmbeds,
	}
	for _, buttons := range rows {
		var row discordgo.ActionsRow
		for _, b := range buttons {
			row.Components = append(row.Components, discordgo.Button{Label: line(b.Label, buttonLimit), CustomID: b.Action, Style: discordgo.SecondaryButton})
		}
		if len(buttons) > 0 {
			out.Components = append(out.Components, row)
		}
	}
	return out
}

func render(p core.Post) outgoing {
	out := newOutgoing(p.Text, slices.Collect(slices.Chunk(p.Buttons, buttonsPerRow)))
	if p.Notify != "" {
		out.Content += "\n<@" + string(p.Notify) + ">"
		out.AllowedMentions.Users = []string{string(p.Notify)}
	}
	return out
}

// marked is render for a new post, which may have to be found again.
func (c *Chat) marked(p core.Post) outgoing {
	out := render(p)
	out.Content = c.marking.mark(out.Content, markerOf(p.Key))
	return out
}

// namePrefix says who speaks in a post that has to go out under the bot's name.
func namePrefix(sender string) string {
	if sender == "" {
		return ""
	}
	return "**" + emphasis.Replace(markdown.Line(sender, senderNameLimit)) + "** ›\n"
}

func label(s string) string { return line(s, labelLimit) }

// line fits s into limit even if Discord counts an emoji as two characters.
func line(s string, limit int) string {
	for runes := limit; ; runes-- {
		if s = markdown.Line(s, runes); utf16Len(s) <= limit {
			return s
		}
	}
}

func utf16Len(s string) int { return len(utf16.Encode([]rune(s))) }
