package mention

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"baton/core/markdown"
)

const (
	botName      = "baton"
	maxNameRunes = 32
)

// Fold returns the key by which names are compared: trimmed, in NFC, and without case.
func Fold(name string) string {
	name = strings.TrimSpace(name)
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(name)
	}
	return norm.NFC.String(cases.Fold().String(norm.NFC.String(name)))
}

// CheckName says why an agent cannot have the name, and what to do about it.
func CheckName(name string) error {
	name = norm.NFC.String(strings.TrimSpace(name))
	if name == "" {
		return errors.New(`the name is empty: give the agent one, such as "Backend"`)
	}
	if n := utf8.RuneCountInString(name); n > maxNameRunes {
		return fmt.Errorf("the name %q has %d characters: shorten it to %d or fewer", markdown.Line(name, maxNameRunes), n, maxNameRunes)
	}
	for at, r := range name {
		if at == 0 && strings.ContainsRune(atSigns, r) {
			return fmt.Errorf("the name %q starts with an at sign: leave it out here, and type it only to call the agent", name)
		}
		if !isNameRune(r) {
			return fmt.Errorf(`the name %q holds %q, where a mention would end: use only letters, digits, "_" and "-"`, name, string(r))
		}
	}
	switch Fold(name) {
	case botName:
		return fmt.Errorf("the name %q is the bot's own: choose another", name)
	case "everyone", "here", "channel":
		return fmt.Errorf("the name %q is reserved, since @%s notifies a whole channel: choose another", name, Fold(name))
	}
	return nil
}
