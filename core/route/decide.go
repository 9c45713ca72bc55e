// Package route chooses who runs next, or says why nobody does. It is pure:
// the same text and context always give the same decision.
package route

import (
	"slices"

	"baton/core"
	"baton/core/mention"
)

// maxListed is how many at signs a decision lists, beside those that call or offer.
const maxListed = 200

// Context is what a decision depends on, beside the text.
type Context struct {
	Roster   []string
	Self     string // the agent that wrote the text, or ""
	Fallback string // the last agent or the lead: called when a non-agent addresses the bot and names nobody
	Direct   bool   // a DM or `baton ask`, which addresses the bot without a mention
}

// placed is a mention, and where in its line it stands.
type placed struct {
	core.Mention
	place mention.Place
}

// Decide says whom text calls, whom it nearly calls, and what came of each at sign.
func Decide(text core.Text, c Context) core.Decision {
	roster := mention.NewRoster(c.Roster)
	mentions, unlisted := read(text, roster, roster.Lookup(c.Self))
	d := choose(mentions)
	d.Unlisted = unlisted
	bot := slices.IndexFunc(d.Mentions, func(m core.Mention) bool { return m.Reason == core.BotName })
	if c.Self != "" || bot < 0 && !c.Direct || len(d.Calls)+len(d.Offers) > 0 {
		return d
	}
	var address core.Span
	if bot >= 0 {
		address = d.Mentions[bot].Span
	}
	fallback := roster.Lookup(c.Fallback)
	if d.Control = control(text, address); d.Control != "" || fallback == "" {
		return d
	}
	d.Calls = []string{fallback}
	if call := (core.Mention{Span: address, Agent: fallback, Reason: core.ByDefault}); bot >= 0 {
		d.Mentions[bot] = call
	} else {
		d.Mentions = slices.Insert(d.Mentions, 0, call)
	}
	return d
}

// read finds and matches the at signs. Past maxListed it keeps only the first
// of each kind, which is all that choose needs, and counts the others.
func read(text core.Text, roster mention.Roster, self string) (mentions []placed, unlisted int) {
	seen := map[placed]bool{}
	for candidate := range mention.Find(text) {
		m := placed{roster.Match(candidate), candidate.Place}
		if self != "" && m.Agent == self {
			m.Reason = core.OwnName
		}
		kind := m
		kind.Span = core.Span{}
		matters := (m.Agent != "" || m.Reason == core.BotName) && !seen[kind]
		if matters {
			seen[kind] = true
		}
		if matters || len(mentions) < maxListed {
			mentions = append(mentions, m)
		} else {
			unlisted++
		}
	}
	return mentions, unlisted
}

// choose calls the names in the strongest place that any name has: all of them
// if they open lines or list items, else only the first.
func choose(mentions []placed) core.Decision {
	best := mention.InSentence
	for _, m := range mentions {
		if m.Reason == core.Called {
			best = max(best, m.place)
		}
	}
	var d core.Decision
	for _, m := range mentions {
		switch {
		case m.Reason != core.Called:
		case slices.Contains(d.Calls, m.Agent):
			m.Reason = core.Repeated
		case m.place == mention.InSentence && best != mention.InSentence:
			m.Reason = core.InPassing
		case m.place < best, best == mention.InSentence && len(d.Calls) > 0:
			m.Reason = core.NotFirst
		default:
			d.Calls = append(d.Calls, m.Agent)
		}
		d.Mentions = append(d.Mentions, m.Mention)
	}
	for i, m := range d.Mentions {
		switch {
		case !isNearMiss(m.Reason):
		case slices.Contains(d.Calls, m.Agent):
			d.Mentions[i].Reason = core.Repeated
		case !slices.Contains(d.Offers, m.Agent):
			d.Offers = append(d.Offers, m.Agent)
		}
	}
	return d
}

func isNearMiss(reason core.Reason) bool {
	switch reason {
	case core.NotFirst, core.NoSpace, core.Suffixed, core.FullWidth, core.Typo, core.GroupName:
		return true
	default:
		return false
	}
}

// Withhold returns d without its call of agent, whose mention then gives why.
func Withhold(d core.Decision, agent string, why core.Reason) core.Decision {
	d.Calls = slices.DeleteFunc(slices.Clone(d.Calls), func(called string) bool { return called == agent })
	d.Mentions = slices.Clone(d.Mentions)
	for i, m := range d.Mentions {
		if m.Agent == agent && (m.Reason == core.Called || m.Reason == core.ByDefault) {
			d.Mentions[i].Reason = why
		}
	}
	return d
}
