package store

import (
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const postgresIndex = `CREATE TABLE search (rowid BIGINT PRIMARY KEY, words TSVECTOR NOT NULL);
CREATE INDEX search_by_word ON search USING gin (words);
CREATE FUNCTION search_forget() RETURNS TRIGGER LANGUAGE plpgsql AS 'BEGIN DELETE FROM search WHERE rowid = NEW.id; RETURN NULL; END';
CREATE TRIGGER search_forgets AFTER UPDATE OF deleted ON comments FOR EACH ROW WHEN (NEW.deleted) EXECUTE FUNCTION search_forget();
`

const (
	indexedBytes = 256 << 10   // of a comment: its entry in the index must stay under 1 MB
	editsInDoubt = time.Minute // another machine may be committing an edit, by its own clock
)

func (tx *Tx) indexShared(batch []*Comment) {
	var values []any
	for _, c := range batch {
		text := strings.Join(plainWords(indexed(c.Body)), " ")
		values = append(values, c.ID, strings.ToValidUTF8(text[:min(len(text), indexedBytes)], ""))
	}
	const row = "(?, to_tsvector('stems', ?))"
	tx.exec("INSERT INTO search VALUES "+row+strings.Repeat(", "+row, len(values)/2-1)+" ON CONFLICT (rowid) DO UPDATE SET words = excluded.words", values...)
}

// matchShared returns Search's condition and its value.
func matchShared(terms []string) (condition, query string) {
	var phrases []string
	for _, term := range terms {
		words := plainWords(spaced(term))
		if len(words) == 0 {
			continue
		}
		phrases = append(phrases, "'"+strings.Join(words, "' <-> '")+"'")
	}
	return "search.words @@ to_tsquery('stems', ?)", strings.Join(phrases, " & ")
}

// plainWords cuts text as SQLite's index does. PostgreSQL would keep paths and
// addresses whole, and accents, and fold case by its locale.
func plainWords(text string) []string {
	text = strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36F { // the accents of Latin letters
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
	return strings.FieldsFunc(norm.NFC.String(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}
