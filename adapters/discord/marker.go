package discord

import (
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"strings"
	"sync/atomic"
)

// markerDigits are Unicode's invisible mathematical operators: they take no
// room, and join with nothing around them.
const markerDigits = "\u2061\u2062\u2063\u2064"

// marker is 40 bits of a post's key. A webhook's post has no other place than
// its text for something that comes back in the history.
type marker [5]byte

func markerOf(key string) marker {
	sum := sha256.Sum256([]byte(key))
	return marker(sum[:])
}

func (m marker) invisible() string {
	digits := []rune(markerDigits)
	var out []rune
	for _, b := range m {
		out = append(out, digits[b>>6], digits[b>>4&3], digits[b>>2&3], digits[b&3])
	}
	return string(out)
}

// footer is a line of small print.
func (m marker) footer() string { return "\n-# " + base32.StdEncoding.EncodeToString(m[:]) }

func (m marker) ends(content string) bool {
	return strings.HasSuffix(content, m.invisible()) || strings.HasSuffix(strings.TrimRight(content, markerDigits+" "), m.footer())
}

var anyMarker = regexp.MustCompile(`(\n-# [A-Z2-7]{8})?[ ` + markerDigits + `]*$`)

func unmarked(content string) string { return anyMarker.ReplaceAllString(content, "") }

// marking chooses how posts are marked. Discord may strip any character, so
// they have the footer too, unless its answers show that the invisible ones stay.
type marking struct{ kept, stripped atomic.Bool }

func (k *marking) mark(content string, m marker) string {
	if !k.kept.Load() || k.stripped.Load() {
		content += m.footer()
	}
	// The space keeps the marker out of a link that ends the text.
	return content + " " + m.invisible()
}

// learn takes a post's content as Discord stored it, or "" if it did not say.
func (k *marking) learn(stored string, m marker) {
	switch {
	case strings.HasSuffix(stored, m.invisible()):
		k.kept.Store(true)
	case stored != "":
		k.stripped.Store(true)
	}
}
