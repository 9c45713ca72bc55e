package route

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"baton/core"
	"baton/core/markdown"
)

const (
	maxExplained = 20 // lines about at signs that name no agent to call or offer
	maxExcerpt   = 48 // characters
	maxLeadIn    = 24 // bytes of an address shown before its at sign
)

// phrases tell each reason. NAME stands for the agent.
var phrases = map[core.Reason]string{
	core.Called:      "called NAME",
	core.ByDefault:   "addressed baton and named no agent, so called NAME",
	core.NotAllowed:  "did not call NAME: the author is not among the workspace's users",
	core.OverLimit:   "did not call NAME: a limit was reached",
	core.NeedsOK:     "did not call NAME: hand-offs here wait for a person's OK",
	core.HandoffsOff: "did not call NAME: hand-offs are off",
	core.TooOld:      "did not call NAME: the message was over a day old when baton saw it",
	core.NotFirst:    "offered NAME: it does not open a line, and another name was called",
	core.NoSpace:     "offered NAME: a call needs a space before the at sign, not bold, a bracket or punctuation",
	core.Suffixed:    "offered NAME: a call needs a space after the name",
	core.FullWidth:   "offered NAME: it is written in full-width characters",
	core.Typo:        "offered NAME: it is one letter from that name",
	core.GroupName:   "offered NAME: it is a role or user group with that name",
	core.InCode:      "is in code",
	core.InQuote:     "is in a quotation",
	core.InLink:      "is in a link or an e-mail address",
	core.InAddress:   "is part of an e-mail address, a path or another word",
	core.NoName:      "has no name after it",
	core.UnknownName: "is not the name of an agent here",
	core.PersonName:  "mentions a person or another bot",
	core.BotName:     "mentions baton itself",
	core.OwnName:     "is the author's own name, and an agent never calls itself",
	core.Repeated:    "names NAME once more",
	core.InPassing:   "names NAME inside a sentence, while another name opens a line",
}

// Describe says in one plain phrase what came of m, to follow its words: "is in code".
func Describe(m core.Mention) string {
	phrase, known := phrases[m.Reason]
	if !known {
		return string(m.Reason)
	}
	return strings.Replace(phrase, "NAME", m.Agent, 1)
}

// Explain says which characters of body called whom, and why each other at
// sign did not, in Markdown that also reads well unrendered.
func Explain(body string, d core.Decision) string {
	var out strings.Builder
	out.WriteString(markdown.Escape(summary(d)))
	if len(d.Mentions) > 0 {
		out.WriteByte('\n')
	}
	cursor := position{line: 1, column: 1}
	others, omitted := 0, d.Unlisted
	var told []string
	for _, m := range d.Mentions {
		if decisive(m) && !slices.Contains(told, m.Agent) {
			told = append(told, m.Agent)
		} else if others++; others > maxExplained {
			omitted++
			continue
		}
		// The body may have been edited or masked since the decision.
		where := "An at sign"
		if m.Start == m.End {
			where = "The message"
		} else if cursor.at <= m.Start && m.Start < m.End && m.End <= len(body) {
			cursor.advance(body, m.Start)
			where = fmt.Sprintf("%d:%d %s", cursor.line, cursor.column, markdown.Code(excerpt(body, m)))
		}
		fmt.Fprintf(&out, "\n- %s %s", where, markdown.Escape(Describe(m)))
	}
	if omitted > 0 {
		fmt.Fprintf(&out, "\n- and %d more, calling nobody", omitted)
	}
	return out.String()
}

// decisive reports whether m is a call, a withheld call or an offer.
func decisive(m core.Mention) bool {
	return m.Agent != "" && m.Reason != core.Repeated && m.Reason != core.InPassing && m.Reason != core.OwnName
}

func summary(d core.Decision) string {
	summary := "Calls nobody."
	switch {
	case d.Control != "":
		summary = fmt.Sprintf("Is the control %q, and calls nobody.", d.Control)
	case len(d.Calls) > 0:
		summary = "Calls " + strings.Join(d.Calls, ", then ") + "."
	case len(d.Mentions) == 0:
		summary = "Calls nobody: there is no mention. To call an agent, start a line with @ and its name."
	}
	if len(d.Offers) > 0 {
		summary += " Offers " + strings.Join(d.Offers, ", ") + "."
	}
	return summary
}

// position is a place in a text, in bytes and as an editor counts.
type position struct{ at, line, column int }

func (p *position) advance(body string, to int) {
	passed := body[p.at:to]
	if lineEnd := strings.LastIndexByte(passed, '\n'); lineEnd >= 0 {
		p.line, p.column = p.line+strings.Count(passed, "\n"), 1
		passed = passed[lineEnd+1:]
	}
	p.at, p.column = to, p.column+utf8.RuneCountInString(passed)
}

// excerpt returns the mention, with the word around it if that is the reason.
func excerpt(body string, m core.Mention) string {
	start, end := m.Start, m.End
	if m.Reason == core.InAddress || m.Reason == core.InLink || m.Reason == core.NoSpace {
		inWord := func(r rune) bool { return !unicode.IsSpace(r) }
		from, to := max(start-maxLeadIn, 0), min(end+4*maxExcerpt, len(body))
		start = from + len(strings.TrimRightFunc(body[from:start], inWord))
		end = to - len(strings.TrimLeftFunc(body[end:to], inWord))
	}
	return markdown.Line(strings.ToValidUTF8(body[start:end], ""), maxExcerpt)
}
