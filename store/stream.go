package store

import (
	"gorm.io/gorm"

	"baton/core"
)

// EachIssue visits issues by workspace and number. An empty workspace or no numbers means all.
func (f *File) EachIssue(workspace string, numbers []int, visit func(*Issue) error) error {
	// In pages, since one long read would keep a serving baton from trimming its write-ahead log.
	const page = 200
	for last := (&Issue{Workspace: workspace}); ; {
		query := f.db.Where("(workspace, number) > (?, ?)", last.Workspace, last.Number)
		if workspace != "" {
			query = f.db.Where("workspace = ? AND number > ?", workspace, last.Number)
		}
		if len(numbers) > 0 {
			query = query.Where("number IN ?", numbers)
		}
		issues, err := all[Issue](query.Order("workspace, number").Limit(page))
		if err != nil || len(issues) == 0 {
			return err
		}
		for _, last = range issues {
			if err := visit(last); err != nil {
				return err
			}
		}
	}
}

// EachComment visits an issue's comments in the order they were written, without their routing.
func (f *File) EachComment(issue core.IssueID, visit func(*Comment) error) error {
	return each(f.db.Omit("marks", "decision").Where("issue_id = ? AND NOT deleted", issue).Order("sent_at, id"), visit)
}

// EachRun visits an issue's runs in the order called.
func (f *File) EachRun(issue core.IssueID, visit func(*Run) error) error {
	return each(f.db.Where("issue_id = ?", issue).Order("id"), visit)
}

// Workspaces returns the names of those that have issues.
func (f *File) Workspaces() ([]string, error) {
	return value[[]string](f.db.Raw("SELECT DISTINCT workspace FROM issues ORDER BY workspace"))
}

// each has one row in memory at a time.
func each[T any](query *gorm.DB, visit func(*T) error) error {
	rows, err := query.Model(new(T)).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	scanner := query.Session(&gorm.Session{NewDB: true})
	for rows.Next() {
		var row T
		if err := scanner.ScanRows(rows, &row); err != nil {
			return err
		}
		if err := visit(&row); err != nil {
			return err
		}
	}
	return rows.Err()
}
