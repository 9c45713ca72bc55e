package store

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"baton/core"
)

// A batch is small, as messages wait while it is written.
const (
	batchComments = 200
	batchRuns     = 2000
	batchBytes    = 128 << 10
)

// Index is the full-text index of comments. It trails behind them until CatchUp.
type Index struct {
	Store    *Store
	catching sync.Mutex
}

type searchProgress struct {
	LastComment core.CommentID
	LastRun     core.RunID
	EditsUntil  Time
}

// CatchUp indexes all that has been written or edited by now.
func (x *Index) CatchUp(ctx context.Context) error {
	x.catching.Lock()
	defer x.catching.Unlock()
	s := x.Store
	var began Time
	s.Between(func() { began = At(time.Now()) })
	if s.Shared() {
		began -= Time(editsInDoubt.Milliseconds())
	}
	done, err := value[searchProgress](s.db.Raw("SELECT * FROM search_progress"))
	if err == nil {
		err = x.indexAgents(ctx, done.LastRun)
	}
	if err != nil {
		return err
	}

	// An edit makes its issue active, which is what finds it without an index of its own.
	var edited []core.CommentID
	if done.LastComment > 0 {
		edited, err = value[[]core.CommentID](s.db.Raw(`WITH RECURSIVE names (name) AS (
			SELECT MIN(workspace) FROM issues UNION ALL
			SELECT (SELECT MIN(workspace) FROM issues WHERE workspace > name) FROM names WHERE name IS NOT NULL)
			SELECT c.id FROM names CROSS JOIN issues i CROSS JOIN comments c
			WHERE i.workspace = name AND i.status IN ? AND i.active_at >= ? AND c.issue_id = i.id AND +c.id <= ? AND c.edited_at > 0`,
			statuses, done.EditsUntil, done.LastComment))
	}
	for _, id := range edited {
		if err == nil {
			_, err = x.index(id, id)
		}
	}
	if err != nil {
		return err
	}

	newest, err := value[core.CommentID](s.db.Raw("SELECT COALESCE(MAX(id), 0) FROM comments"))
	if err != nil || len(edited) == 0 && newest == done.LastComment {
		return err
	}
	for last := done.LastComment; last < newest; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if last, err = x.index(last+1, newest); err != nil {
			return err
		}
	}
	return s.Write(func(tx *Tx) error {
		tx.exec("UPDATE search_progress SET edits_until = ?", began)
		return nil
	})
}

// indexAgents notes on which issues the agents were called, by the runs after last.
func (x *Index) indexAgents(ctx context.Context, last core.RunID) error {
	newest, err := x.Store.LastRunID()
	for ; err == nil && last < newest; last += batchRuns {
		until := min(last+batchRuns, newest)
		err = x.Store.Write(func(tx *Tx) error {
			tx.exec("INSERT INTO search_agents SELECT agent, issue_id FROM runs WHERE id > ? AND id <= ? ON CONFLICT DO NOTHING", last, until)
			tx.exec("UPDATE search_progress SET last_run = ?", until)
			return ctx.Err()
		})
	}
	return err
}

// fewIssues is the most that are quicker to fetch and sort than to come upon in a list.
const fewIssues = 300

// fewIssuesOf returns the issues that an agent was called on, if they are few.
func (q Queries) fewIssuesOf(agent string) (ids []core.IssueID, few bool, err error) {
	if agent == "" {
		return nil, false, nil
	}
	ids, err = value[[]core.IssueID](q.db.Raw(`SELECT issue_id FROM search_agents WHERE agent = ? UNION ALL
		SELECT issue_id FROM runs WHERE id > (SELECT last_run FROM search_progress) AND agent = ? LIMIT ?`, agent, agent, fewIssues+1))
	return ids, len(ids) <= fewIssues, err
}

// fewIssuesPassing returns the index's words for the issues that f may let through, if they are few among many.
func (q Queries) fewIssuesPassing(f IssueFilter) (words []string, few bool, err error) {
	total, err := value[int](q.db.Raw("SELECT COALESCE(MAX(id), 0) FROM issues"))
	if err != nil || total <= fewIssues {
		return nil, false, err
	}
	ids, few, err := q.fewIssuesOf(f.Agent)
	if err == nil && !few {
		ids, err = value[[]core.IssueID](q.db.Raw("SELECT id FROM issues WHERE workspace IN ? AND status IN ? LIMIT ?", f.Workspaces, f.statuses(), fewIssues+1))
	}
	if err != nil || len(ids) > fewIssues {
		return nil, false, err
	}
	for _, id := range ids {
		words = append(words, issueWord(id))
	}
	return words, true, nil
}

// issueWord is what stands for an issue in the index.
func issueWord(id core.IssueID) string { return fmt.Sprint("ǂ", id) }

// index writes one batch of the comments from first to last, and returns how far it came.
func (x *Index) index(first, last core.CommentID) (core.CommentID, error) {
	sizes, err := all[Comment](x.Store.db.Select("id, size").Where("id BETWEEN ? AND ?", first, last).Order("id").Limit(batchComments))
	if err != nil {
		return 0, err
	}
	bytes := 0
	for _, c := range sizes {
		if last, bytes = c.ID, bytes+c.Size; bytes > batchBytes {
			break
		}
	}
	return last, x.Store.Write(func(tx *Tx) error {
		// Read here, or a deletion could come between and be undone.
		batch, err := all[Comment](tx.db.Select("id, issue_id, SUBSTR(body, 1, ?) AS body", core.MaxMessageBytes).Where("id BETWEEN ? AND ?", first, last))
		if err != nil {
			return err
		}
		if tx.Shared() {
			tx.indexShared(batch)
		} else {
			var values []any
			for _, c := range batch {
				values = append(values, c.ID, indexed(c.Body), issueWord(c.IssueID))
			}
			tx.exec("INSERT OR REPLACE INTO search (rowid, words, issue) VALUES (?, ?, ?)"+strings.Repeat(", (?, ?, ?)", len(batch)-1), values...)
		}
		tx.exec("UPDATE search_progress SET last_comment = ? WHERE last_comment < ?", last, last)
		return nil
	})
}

// Hit is a comment that a search found.
type Hit struct {
	Issue   `gorm:"embedded"`
	Comment core.CommentID
	Author  string
	Body    string // its beginning
}

// Search returns the comments that hold all the terms, newest first, from
// before a comment (0: from the end).
// There is no wildcard: the index holds stems, which "authenticat*" would not match.
func (x *Index) Search(ctx context.Context, terms []string, f IssueFilter, before core.CommentID, limit int) ([]*Hit, error) {
	if err := x.CatchUp(ctx); err != nil {
		return nil, err
	}
	var match []string
	for _, term := range terms {
		match = append(match, `"`+strings.ReplaceAll(spaced(term), `"`, " ")+`"`)
	}
	condition, words := "search MATCH ?", "words: ("+strings.Join(match, " ")+")"
	if x.Store.Shared() {
		condition, words = matchShared(terms)
	} else if issues, few, err := x.Store.fewIssuesPassing(f); err != nil || few && len(issues) == 0 {
		return nil, err
	} else if few {
		// Or a common word would be read in every issue, until a page is full.
		words += " AND issue: (" + strings.Join(issues, " OR ") + ")"
	}
	query := f.narrow(x.Store.db.WithContext(ctx).Table("search CROSS JOIN comments c CROSS JOIN issues")).
		Select("issues.*, c.id AS comment, c.author, SUBSTR(c.body, 1, 16384) AS body").
		Where(condition+" AND c.id = search.rowid AND issues.id = c.issue_id AND NOT c.deleted", words).
		Where("workspace IN ? AND status IN ?", f.Workspaces, f.statuses())
	if before != 0 {
		query = query.Where("search.rowid < ?", before)
	}
	return value[[]*Hit](query.Order("search.rowid DESC").Limit(limit))
}

// hump finds where a part begins in a name such as NullPointerException.
var hump = regexp.MustCompile(`[a-z][A-Z]`)

// indexed returns a text's words, and after them the parts of its names: each alone, and with those before it.
func indexed(text string) string {
	const longestName = 60 // a longer one is encoded data
	words := []string{spaced(text)}
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) {
		if len(name) > longestName || strings.ToLower(name[1:]) == name[1:] {
			continue
		}
		from := 0
		for _, at := range hump.FindAllStringIndex(name, -1) {
			words, from = append(words, name[:at[0]+1], name[from:at[0]+1]), at[0]+1
		}
		words = append(words, name[from:])
	}
	return strings.Join(words, " ")
}

// spaced makes each character a word in the scripts whose words have no
// spaces around them, or carry particles. A phrase then finds any part of one.
func spaced(text string) string {
	var out strings.Builder
	for _, r := range norm.NFKC.String(text) {
		switch {
		case unicode.IsControl(r):
			out.WriteByte(' ')
		case r >= 0xE00 && unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			out.WriteString(" " + string(r) + " ")
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
