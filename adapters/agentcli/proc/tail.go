package proc

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

const tailBytes = 32 << 10

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Tail keeps the last lines written to it. It is safe for concurrent use.
type Tail struct {
	mu      sync.Mutex
	text    []byte
	watches []func([]byte)
}

// Watch shows each later write to see, which must not block. Watches end in the reverse of their order.
func (t *Tail) Watch(see func([]byte)) (end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watches = append(t.watches, see)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.watches = t.watches[:len(t.watches)-1]
	}
}

func (t *Tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, see := range t.watches {
		see(b)
	}
	t.text = append(t.text, b...)
	if len(t.text) > 2*tailBytes {
		t.text = append(t.text[:0], LastLines(t.text, tailBytes)...)
	}
	return len(b), nil
}

// String returns what is kept, as plain text.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(colour.ReplaceAllString(string(t.text), ""), "\uFFFD"))
}

// Reset forgets what is kept.
func (t *Tail) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = nil
}

// LastLines returns at most limit bytes from the end of text. It starts at a
// line or a word where it can, as half a secret could not be masked.
func LastLines(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	text = text[len(text)-limit:]
	for _, gap := range []string{"\n", " "} {
		if _, rest, _ := bytes.Cut(text, []byte(gap)); len(rest) > 0 {
			return rest
		}
	}
	return text
}
