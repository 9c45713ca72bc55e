package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"

	"baton/core/schedule/when"
)

const (
	topLevel       = "the top of the file, above every [table]"
	workspaceTable = "[[workspaces]]"
	agentTable     = "[[workspaces.agents]]"
)

// table reads typed values from one TOML table. A wrong value is reported and
// gives the default. The keys that it was asked for are the keys that exist.
type table struct {
	*node
	r     *reader
	title string
	known []string
}

func (r *reader) section(n *node, title string) *table {
	t := &table{node: n, r: r, title: title}
	r.tables = append(r.tables, t)
	return t
}

func (t *table) get(key string) *node {
	if !slices.Contains(t.known, key) {
		t.known = append(t.known, key)
	}
	return t.child(key)
}

// lineOf is the key's line, or the table's if the key is absent.
func (t *table) lineOf(key string) int {
	if n := t.child(key); n != nil {
		return n.line
	}
	return t.line
}

func (t *table) fail(key, cause, cure string) { t.r.fail(t.lineOf(key), cause, cure) }

func (n *node) scalar() bool { return n.kind != unstable.Table && n.kind != unstable.Array }

// text reads any scalar as it was typed, so a number needs no quotes.
func (t *table) text(key, usual string) string {
	n := t.get(key)
	if n != nil && !n.scalar() {
		t.fail(key, key+" takes one value", "write "+key+` = "…"`)
	}
	if n == nil || strings.TrimSpace(n.text) == "" {
		return usual
	}
	return strings.TrimSpace(n.text)
}

// items reads a list of scalars. One value stands for a list of one.
func (t *table) items(key string) []*node {
	n := t.get(key)
	if n == nil {
		return nil
	}
	items := []*node{n}
	if n.kind == unstable.Array {
		items = n.children
	}
	if slices.ContainsFunc(items, func(item *node) bool { return !item.scalar() }) {
		t.fail(key, key+" takes a list of plain values", "write "+key+` = ["…", "…"]`)
		return nil
	}
	return items
}

// words reads a list as it stands, spaces included.
func (t *table) words(key string) []string {
	var words []string
	for _, item := range t.items(key) {
		words = append(words, item.text)
	}
	return words
}

func (t *table) count(key string, usual int) int {
	n, err := strconv.Atoi(strings.ReplaceAll(t.text(key, strconv.Itoa(usual)), "_", ""))
	if err != nil || n < 0 {
		t.fail(key, key+" must be a whole number, 0 or more", fmt.Sprintf("write it like %s = %d", key, usual))
	}
	return n
}

func (t *table) dollars(key string) float64 {
	text := t.text(key, "")
	if text == "" {
		return 0
	}
	// Zero is refused: to some it means no spending and to others no limit.
	amount, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || math.IsNaN(amount) || math.IsInf(amount, 0) || amount <= 0 {
		t.fail(key, key+" must be an amount above 0", "write it like "+key+" = 2.50, or leave it out for no limit")
	}
	return amount
}

func (t *table) duration(key string, usual time.Duration) time.Duration {
	text := t.text(key, "")
	if text == "" {
		return usual
	}
	d, ok := when.ParseDuration(text)
	if !ok || d <= 0 {
		t.fail(key, key+" must be a length of time above 0, with its unit", `write it like "90s", "30m", "2h" or "7d"`)
	}
	return d
}

// choice reads one of the choices, in any letter case. The first is the default.
func choice[T ~string](t *table, key string, choices ...T) T {
	text := t.text(key, string(choices[0]))
	names := make([]string, len(choices))
	for i, c := range choices {
		if strings.EqualFold(text, string(c)) {
			return c
		}
		names[i] = string(c)
	}
	t.fail(key, fmt.Sprintf("%s cannot be %q", key, text), suggest(text, names))
	return choices[0]
}

func (t *table) table(key string) *table {
	title := "[" + key + "]"
	n := t.get(key)
	if n != nil && n.kind != unstable.Table {
		t.fail(key, key+" must be a table", "write "+title+" on a line of its own")
		n = nil
	}
	if n == nil {
		n = &node{}
	}
	return t.r.section(n, title)
}

// tables reads an array of tables. One table stands for an array of one.
func (t *table) tables(key, title string) []*table {
	n := t.get(key)
	if n == nil {
		return nil
	}
	items := []*node{n}
	if n.kind == unstable.Array {
		items = n.children
	}
	var tables []*table
	for _, item := range items {
		if item.kind != unstable.Table {
			t.fail(key, key+" must be tables", "start each with "+title+" on a line of its own")
			continue
		}
		tables = append(tables, t.r.section(item, title))
	}
	return tables
}

func (r *reader) refuseUnknownKeys() {
	homes := map[string]string{"workspaces": topLevel, "agents": workspaceTable}
	for _, t := range r.tables {
		for _, key := range t.known {
			homes[key] = t.title
		}
	}
	for _, t := range r.tables {
		for _, n := range t.children {
			unknown := fmt.Sprintf("unknown key %q", n.key)
			switch {
			case slices.Contains(t.known, n.key):
				if t.child(n.key) != n {
					r.fail(n.line, n.key+" is set twice", "remove one")
				}
			case strings.Contains(n.key, "token") || n.key == "database_url":
				r.fail(n.line, unknown, secretsCure)
			case n.key == "agents":
				r.fail(n.line, "agents belong to a workspace", "write "+agentTable+" below "+workspaceTable)
			case homes[n.key] != "":
				r.fail(n.line, n.key+" is in the wrong place", "move it to "+homes[n.key])
			default:
				r.fail(n.line, unknown, suggest(n.key, t.known))
			}
		}
	}
}
