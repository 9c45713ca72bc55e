package fakeslack

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf16"

	"baton/core"
)

var (
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace

	codeSpan = regexp.MustCompile("(?s)````+.*?````+|```.*?(?:```|$)|``[^\n]+?``|`[^`\n]+`")
	typeable = regexp.MustCompile(`https?://[^\s<>|` + "`" + `]*[^\s<>|.,;:!?)` + "`" + `]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\B@[\pL\pM\pN_-]+|[&<>]`)
	token    = regexp.MustCompile(`<(?:@([UWB][A-Z0-9]+)|!subteam\^(\w+)|!(here|channel|everyone))(?:\|[^<>]*)?>`)
	bareCall = regexp.MustCompile(`\B@(here|channel|everyone)\b`)
	address  = regexp.MustCompile(`<([a-z]+:[^<>|\s]+)(?:\|([^<>]*))?>`)
	escaped  = regexp.MustCompile(`\\[[:punct:]]|&(?:amp|lt|gt);`)
	ownBlock = regexp.MustCompile(`(?m)^(?:#{1,6} .*|-{3,}|\*{3,}|(?:\|.*\n?){2,})$`)
)

// length counts as the strictest reading of "characters" would.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

// mapParts rewrites the prose and the code of a text, each in its own way.
// A backtick after a backslash opens no code.
func mapParts(text string, inProse, inCode func(string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range codeSpan.FindAllStringIndex(strings.NewReplacer(`\\`, "..", "\\`", "..").Replace(text), -1) {
		out.WriteString(inProse(text[done:at[0]]) + inCode(text[at[0]:at[1]]))
		done = at[1]
	}
	return out.String() + inProse(text[done:])
}

// typed encodes text as the client does. It makes links even in code.
func (s *Server) typed(text string) string {
	encoder := func(handles map[string]string) func(string) string {
		return func(part string) string {
			return typeable.ReplaceAllStringFunc(part, func(word string) string {
				switch {
				case word[0] == '@':
					return cmp.Or(handles[word[1:]], word)
				case strings.Contains(word, "://"):
					return "<" + escape(word) + ">"
				case strings.Contains(word, "@"):
					return "<mailto:" + word + "|" + word + ">"
				}
				return escape(word)
			})
		}
	}
	return mapParts(text, encoder(s.handles), encoder(nil))
}

// view is what people see of a message, and whom it notifies.
type view struct {
	lines   []string
	buttons []core.Button
	pings   []string
}

func (v *view) text() string { return strings.ReplaceAll(strings.Join(v.lines, "\n"), "\u200b", "") }

// mentions turns tokens into names, and notes whom they ping.
func (s *Server) mentions(v *view, text string) string {
	return token.ReplaceAllStringFunc(text, func(found string) string {
		who := cmp.Or(token.FindStringSubmatch(found)[1:]...)
		v.pings = append(v.pings, who)
		if u := s.users[core.UserID(who)]; u != nil {
			return "@" + u.Name
		}
		return "@" + who
	})
}

func (v *view) bareCalls(text string) {
	for _, found := range bareCall.FindAllStringSubmatch(text, -1) {
		v.pings = append(v.pings, found[1])
	}
}

func (s *Server) mrkdwn(v *view, text string, verbatim bool) string {
	if !verbatim {
		v.bareCalls(text)
	}
	return unescape(address.ReplaceAllStringFunc(s.mentions(v, text), func(found string) string {
		parts := address.FindStringSubmatch(found)
		return cmp.Or(parts[2], parts[1])
	}))
}

// markdown takes tokens for live even in code or after a backslash, and entities in code for text.
func (s *Server) markdown(v *view, text string) string {
	return mapParts(s.mentions(v, text), func(prose string) string {
		v.bareCalls(prose)
		return escaped.ReplaceAllStringFunc(prose, func(found string) string { return unescape(strings.TrimPrefix(found, `\`)) })
	}, func(code string) string { return code })
}

// expanded counts the blocks that Slack makes of Markdown: one for each
// heading, rule and table, and one for the text between two of them.
func expanded(markdown string) (blocks int) {
	prose := codeSpan.ReplaceAllString(markdown, "code")
	for _, between := range ownBlock.Split(prose, -1) {
		if strings.TrimSpace(between) != "" {
			blocks++
		}
	}
	return blocks + len(ownBlock.FindAllStringIndex(prose, -1))
}
