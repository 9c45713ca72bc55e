package intake

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/route"
	"baton/store"
)

// A hint answers someone whom the config does not know, so anyone can ask for
// one: each person gets one in a channel in hintPeriod, and all together mostHints.
const (
	hintPeriod = time.Hour
	mostHints  = 20
)

// excuse is what baton answers to a message that it turns down. Empty text is silence.
type excuse struct {
	text string
	hint bool
}

// refuse turns a message down, once however often it arrives. With no excuse it does nothing.
func refuse(c *issue.Change, m core.Message, why *excuse) error {
	if why == nil {
		return nil
	}
	refusal := &store.Refusal{Source: sourceOf(m), EditedAt: store.At(m.EditedAt), AuthorID: m.Author.ID, RefusedAt: store.At(c.Now)}
	if earlier, err := c.Refusal(refusal.Source, refusal.EditedAt); earlier != nil || err != nil {
		return err
	}
	answer := why.text != ""
	if answer && why.hint {
		recent, err := c.AnsweredRefusals(store.At(c.Now.Add(-hintPeriod)))
		if err != nil {
			return err
		}
		answer = len(recent) < mostHints && !slices.ContainsFunc(recent, func(r *store.Refusal) bool {
			return r.AuthorID == m.Author.ID && r.Channel == refusal.Channel
		})
		refusal.Answered = answer
	}
	c.AddRefusal(refusal)
	if answer {
		c.Tell(m.Thread, why.text)
	}
	return nil
}

func noWorkspace(m core.Message) *excuse {
	switch {
	case !addressesBot(m):
		return nil
	case m.Thread.Direct:
		return &excuse{hint: true, text: "You are not among baton's users. Whoever runs it can add you to a workspace in its config:\n" +
			addLine("users", string(m.Author.ID))}
	default:
		return &excuse{hint: true, text: "This channel belongs to no workspace. Whoever runs baton can add it, and you, to one in its config:\n" +
			addLine("channels", string(m.Thread.Channel.ID), "users", string(m.Author.ID))}
	}
}

func notAUser(w *core.Workspace, m core.Message) *excuse {
	if !addressesBot(m) {
		return &excuse{}
	}
	return &excuse{hint: true, text: fmt.Sprintf("You are not among this workspace's users. Whoever runs baton can add you to %s in its config:\n%s",
		markdown.Code(w.Name), addLine("users", string(m.Author.ID)))}
}

func addressesBot(m core.Message) bool {
	if m.Author.Bot {
		return false
	}
	d := route.Decide(m.Text, route.Context{Roster: []string{"anyone"}, Fallback: "anyone", Direct: m.Thread.Direct})
	return len(d.Calls) > 0 || d.Control != ""
}

// addLine writes config lines from keys and ids, in pairs.
func addLine(pairs ...string) string {
	var lines []string
	for pair := range slices.Chunk(pairs, 2) {
		lines = append(lines, fmt.Sprintf("%s = [%q]", pair[0], pair[1]))
	}
	return markdown.Fence("", strings.Join(lines, "\n"))
}
