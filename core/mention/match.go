package mention

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"baton/core"
)

// maxNameBytes is more than any spelling of the longest name takes.
const maxNameBytes = 16 * maxNameRunes

// particles matches what Korean attaches to the name of someone who is spoken to or of.
var particles = regexp.MustCompile(`^(님|씨)?(에게서?|한테서?|께서?|에서?|으?로|이?랑|하고|부터|까지|보고|더러|이|가|은|는|을|를|와|과|의|아|야)?(도|만|는|요)?$`)

// Roster is a workspace's agents, ready to be matched.
type Roster struct {
	names, keys []string
}

// NewRoster folds the names once.
func NewRoster(names []string) Roster {
	r := Roster{names: names}
	for _, name := range names {
		r.keys = append(r.keys, Fold(name))
	}
	return r
}

// Lookup returns the roster's spelling of name, or "".
func (r Roster) Lookup(name string) string { return r.byKey(Fold(name)) }

func (r Roster) byKey(key string) string {
	if i := slices.Index(r.keys, key); i >= 0 {
		return r.names[i]
	}
	return ""
}

// Match says whom c names. The reason is core.Called for an agent's very name,
// that of a near miss if there is an agent all the same, and otherwise says why
// there is none.
func (r Roster) Match(c Candidate) core.Mention {
	agent, reason := r.match(c)
	return core.Mention{Span: c.Span, Agent: agent, Reason: reason}
}

func (r Roster) match(c Candidate) (string, core.Reason) {
	if c.Flaw != "" && c.Flaw != core.NoSpace && c.Flaw != core.FullWidth && c.Flaw != core.GroupName {
		return "", c.Flaw
	}
	key := Fold(c.Name[:min(len(c.Name), maxNameBytes)])
	if key == botName && c.Flaw == "" {
		return "", core.BotName
	}
	agent, reason := r.nearest(key)
	switch {
	case agent == "", c.Flaw == core.GroupName && reason != core.Called, c.Flaw != "" && reason == core.Typo:
		return "", core.UnknownName
	case c.Flaw != "":
		return agent, c.Flaw
	}
	return agent, reason
}

func (r Roster) nearest(key string) (string, core.Reason) {
	if agent := r.byKey(key); agent != "" {
		return agent, core.Called
	}
	if agent := r.byKey(width.Fold.String(key)); agent != "" {
		return agent, core.FullWidth
	}
	longest := -1
	for i, name := range r.keys {
		if rest, ok := strings.CutPrefix(key, name); ok && isSuffix(name, rest) && (longest < 0 || len(name) > len(r.keys[longest])) {
			longest = i
		}
	}
	if longest >= 0 {
		return r.names[longest], core.Suffixed
	}
	for i, name := range r.keys {
		if isTypo(key, name) {
			return r.names[i], core.Typo
		}
	}
	return "", core.UnknownName
}

// isSuffix reports whether rest is attached to the name without making another
// name of it: a dash, the end of italics, a particle, or words in a script that
// is written without spaces.
func isSuffix(name, rest string) bool {
	last, _ := utf8.DecodeLastRuneInString(name)
	next, _ := utf8.DecodeRuneInString(rest)
	switch {
	case strings.Trim(rest, "_-") == "", strings.HasPrefix(rest, "--"):
		return true
	case unicode.Is(unicode.Hangul, next):
		return !unicode.Is(unicode.Hangul, last) || particles.MatchString(rest)
	}
	return unicode.Is(unicode.Hiragana, next) || last < utf8.RuneSelf && unicode.In(next, unicode.Han, unicode.Katakana, unicode.Thai)
}

// isTypo reports whether typed is one slip from name. A short name is one slip
// from many a person's (Lead, Leah), so four letters allow only a swapped or a
// doubled one, and fewer allow nothing. Another number makes another name.
func isTypo(typed, name string) bool {
	if max(len(typed)-len(name), len(name)-len(typed)) > utf8.UTFMax {
		return false
	}
	a, b := []rune(typed), []rune(name)
	length := len(b)
	var shared rune
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		shared, a, b = a[0], a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	doubled := len(a) == 1 && len(b) == 0 && a[0] == shared
	switch {
	case length < 4, slices.ContainsFunc(a, unicode.IsDigit):
		return false
	case length == 4:
		return swapped || doubled
	}
	return swapped || len(a) <= 1 && len(b) <= 1
}
