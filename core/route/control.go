package route

import (
	"strings"
	"unicode"

	"baton/core"
)

var controls = []core.Control{core.Stop, core.Retry, core.Continue, core.Finish, core.Why, core.Diff, core.Reset}

// control returns the control word that is all the author wrote after address,
// which is the mention of the bot, or empty in a direct message.
func control(text core.Text, address core.Span) core.Control {
	if strings.TrimFunc(ownWords(text, 0, address.Start), isGap) != "" {
		return ""
	}
	word := strings.TrimLeftFunc(ownWords(text, address.End, len(text.Body)), func(r rune) bool {
		return isGap(r) || strings.ContainsRune(",:，：", r)
	})
	word = strings.TrimRightFunc(word, func(r rune) bool { return isGap(r) || strings.ContainsRune(".,;!?…。！？", r) })
	for _, c := range controls {
		if strings.EqualFold(word, string(c)) {
			return c
		}
	}
	return ""
}

func isGap(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// ownWords returns the body from start to end, without forwards and previews.
func ownWords(text core.Text, start, end int) string {
	var words strings.Builder
	for _, mark := range text.Marks {
		if mark.Kind == core.MarkQuote && start <= mark.Start && mark.End <= end {
			words.WriteString(text.Body[start:mark.Start])
			start = mark.End
		}
	}
	return words.String() + text.Body[start:end]
}
