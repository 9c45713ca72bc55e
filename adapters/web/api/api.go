// Package api holds the JSON API's types, and a client that finds a running
// baton through its data folder.
package api

import (
	"fmt"
	"net/url"
	"time"

	"baton/core"
)

// IssuePath is the path of an issue's page. The API has it under /api.
func IssuePath(workspace string, number int) string {
	return fmt.Sprintf("%s/issues/%d", WorkspacePath(workspace), number)
}

// WorkspacePath begins the paths of a workspace's things.
func WorkspacePath(name string) string { return "/workspaces/" + url.PathEscape(name) }

// Issue is one thread.
type Issue struct {
	Workspace string           `json:"workspace"`
	Number    int              `json:"number"`
	Title     string           `json:"title"`
	Status    core.IssueStatus `json:"status"`
	Busy      bool             `json:"busy"` // something will still happen without a person
	Platform  core.Platform    `json:"platform"`
	ChatURL   string           `json:"chat_url,omitempty"`
	Path      string           `json:"path"`
	LastAgent string           `json:"last_agent,omitempty"`
	CostUSD   float64          `json:"cost_usd"`
	OpenedAt  time.Time        `json:"opened_at"`
	ActiveAt  time.Time        `json:"active_at"`
	Match     *Match           `json:"match,omitempty"`
}

// Match is the comment that a search found.
type Match struct {
	Entry   string `json:"entry"`
	Author  string `json:"author"`
	Excerpt string `json:"excerpt"`
}

// Issues is a page of a list. Next, if not empty, is the cursor of the next page.
type Issues struct {
	Issues []Issue `json:"issues"`
	Next   string  `json:"next,omitempty"`
}

// Thread is an issue with a page of its entries, oldest first. Next leads to older ones.
type Thread struct {
	Issue   Issue   `json:"issue"`
	Entries []Entry `json:"entries"`
	Next    string  `json:"next,omitempty"`
}

// Kinds of an Entry, besides each core.AuthorKind.
const (
	Notice  = "notice"  // from baton
	Request = "request" // a chain of runs
	Upload  = "file"    // from an agent
)

// Entry is one thing in a thread.
type Entry struct {
	ID       string         `json:"id"`
	Kind     string         `json:"kind"`
	Author   string         `json:"author"`
	At       time.Time      `json:"at"`
	Platform core.Platform  `json:"platform,omitempty"` // where a comment was written
	Edited   bool           `json:"edited,omitempty"`
	Body     string         `json:"body,omitempty"`
	Cut      bool           `json:"cut,omitempty"`
	Dialect  core.Dialect   `json:"dialect,omitempty"`
	Footer   string         `json:"footer,omitempty"` // Markdown: what an agent changed
	Decision *core.Decision `json:"decision,omitempty"`
	Run      core.RunID     `json:"run,omitempty"`
	Runs     []Run          `json:"runs,omitempty"`
	Files    []File         `json:"files,omitempty"`
	Buttons  []core.Button  `json:"buttons,omitempty"`
	Problem  string         `json:"problem,omitempty"` // why the chat refused it
}

// File is an attachment or an upload. Path is empty if baton does not have it.
type File struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// Run is one agent's turn.
type Run struct {
	ID           core.RunID       `json:"id"`
	Agent        string           `json:"agent"`
	State        core.RunState    `json:"state"`
	Words        string           `json:"words"` // the state, for people
	Step         string           `json:"step,omitempty"`
	Failure      core.FailureKind `json:"failure,omitempty"`
	Retried      bool             `json:"retried,omitempty"`
	InputTokens  int64            `json:"input_tokens"`
	OutputTokens int64            `json:"output_tokens"`
	CostUSD      *float64         `json:"cost_usd"`
	QueuedAt     time.Time        `json:"queued_at"`
	StartedAt    time.Time        `json:"started_at,omitzero"`
	EndedAt      time.Time        `json:"ended_at,omitzero"`
}

// Message opens an issue, or comments on one.
type Message struct {
	Body    string         `json:"body"`
	Author  string         `json:"author,omitempty"`
	Channel core.ChannelID `json:"channel,omitempty"`
	Direct  bool           `json:"direct,omitempty"`
}

// Accepted answers a Message.
type Accepted struct {
	Issue    Issue `json:"issue"`
	Entry    Entry `json:"entry"`
	Repeated bool  `json:"repeated"`
}

// Act is a press of a button, or else a control.
type Act struct {
	Action  string       `json:"action,omitempty"`
	Control core.Control `json:"control,omitempty"`
}

// Error is a request that was turned down.
type Error struct {
	Status int    `json:"-"`
	Text   string `json:"error"`
}

func (e *Error) Error() string { return e.Text }

// Errorf returns an *Error.
func Errorf(status int, format string, values ...any) error {
	return &Error{status, fmt.Sprintf(format, values...)}
}
