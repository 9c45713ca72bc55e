package archive

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"baton/core"
	"baton/store"
)

type issueJSON struct {
	Workspace string           `json:"workspace"`
	Number    int              `json:"number"`
	Title     string           `json:"title"`
	Status    core.IssueStatus `json:"status"`
	Platform  core.Platform    `json:"platform"`
	Channel   core.ChannelID   `json:"channel"`
	Thread    core.ThreadID    `json:"thread"`
	CostUSD   float64          `json:"cost_usd"`
	OpenedAt  time.Time        `json:"opened_at"`
	ActiveAt  time.Time        `json:"active_at"`
}

type commentJSON struct {
	Author   string          `json:"author"`
	AuthorID core.UserID     `json:"author_id,omitempty"`
	Kind     core.AuthorKind `json:"kind"`
	SentAt   time.Time       `json:"sent_at"`
	EditedAt time.Time       `json:"edited_at,omitzero"`
	Run      core.RunID      `json:"run,omitempty"`
	Called   []string        `json:"called,omitempty"`
	Files    []string        `json:"files,omitempty"`
	Text     string          `json:"text"`
}

type runJSON struct {
	ID           core.RunID       `json:"id"`
	Agent        string           `json:"agent"`
	State        core.RunState    `json:"state"`
	Failure      core.FailureKind `json:"failure,omitzero"`
	InputTokens  int64            `json:"input_tokens"`
	OutputTokens int64            `json:"output_tokens"`
	CostUSD      *float64         `json:"cost_usd"`
	StartedAt    time.Time        `json:"started_at,omitzero"`
	EndedAt      time.Time        `json:"ended_at,omitzero"`
}

// writeJSON writes an array of issues, each with its comments and runs.
func (e Export) writeJSON(db *store.File, out *bufio.Writer) error {
	fmt.Fprint(out, "[")
	issues := array{out: out}
	err := db.EachIssue(e.Workspace, e.Numbers, func(i *store.Issue) error {
		head := issueJSON{i.Workspace, i.Number, i.Title, i.Status, i.Platform, i.Channel, i.Thread, i.CostUSD, utc(i.OpenedAt), utc(i.ActiveAt)}
		if err := add(&issues, head, `,"comments":[`); err != nil {
			return err
		}
		comments, runs := array{out: out}, array{out: out}
		err := db.EachComment(i.ID, func(c *store.Comment) error {
			attachments, err := db.Attachments(c)
			if err != nil {
				return err
			}
			var files []string
			for _, a := range attachments {
				files = append(files, a.Name)
			}
			return add(&comments, commentJSON{c.Author, c.AuthorID, c.Kind, utc(c.SentAt), utc(c.EditedAt), c.RunID, c.Called, files, c.Body}, "}")
		})
		if err != nil {
			return err
		}
		fmt.Fprint(out, `],"runs":[`)
		defer fmt.Fprint(out, "]}")
		return db.EachRun(i.ID, func(r *store.Run) error {
			return add(&runs, runJSON{r.ID, r.Agent, r.State, r.Failure, r.InputTokens, r.OutputTokens, r.CostUSD, utc(r.StartedAt), utc(r.EndedAt)}, "}")
		})
	})
	if err == nil { // an export that broke off must not parse
		fmt.Fprint(out, "\n]\n")
	}
	return err
}

// array writes the items of a JSON array as they come, one to a line.
type array struct {
	out   *bufio.Writer
	begun bool
}

// add writes an object, with end in place of its closing brace.
func add[T issueJSON | commentJSON | runJSON](a *array, object T, end string) error {
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	if a.begun {
		fmt.Fprint(a.out, ",")
	}
	a.begun = true
	_, err = fmt.Fprintf(a.out, "\n%s%s", bytes.TrimSuffix(text, []byte("}")), end)
	return err
}
