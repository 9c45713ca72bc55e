// Package secret masks the secrets that baton knows, in whatever it stores, logs or posts.
package secret

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"baton/core/markdown"
)

// Mask is what stands in a secret's place.
const Mask = "[secret]"

// shortest keeps a value such as "true" from masking ordinary words.
const shortest = 8

// Masker knows secrets. The zero value knows none; it is safe for concurrent use.
type Masker struct {
	learning sync.Mutex
	known    atomic.Pointer[[]string]
}

// Learn adds secrets. One of several lines is also masked line by line, as logs are written.
func (m *Masker) Learn(secrets ...string) {
	m.learning.Lock()
	defer m.learning.Unlock()
	known := slices.Clone(m.secrets())
	for _, secret := range secrets {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= shortest && !slices.Contains(known, line) {
				known = append(known, line)
			}
		}
	}
	// A secret may hold a shorter one.
	slices.SortFunc(known, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	m.known.Store(&known)
}

// Hide returns text with each known secret masked.
func (m *Masker) Hide(text string) string {
	text = m.replace(text)
	// Colour codes, as grep puts them, can part a secret that is whole again when shown.
	if strings.ContainsAny(text, "\x1b\x00\u009b") {
		plain := markdown.Clean(text)
		if masked := m.replace(plain); masked != plain {
			return masked
		}
	}
	return text
}

func (m *Masker) replace(text string) string {
	for _, secret := range m.secrets() {
		text = strings.ReplaceAll(text, secret, Mask)
	}
	return text
}

// Safe returns text as it may be stored: masked, valid UTF-8, and without NUL.
func (m *Masker) Safe(text string) string {
	return m.Hide(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD"))
}

func (m *Masker) secrets() []string {
	if known := m.known.Load(); known != nil {
		return *known
	}
	return nil
}
