package core

import (
	"context"
	"fmt"
	"io"
	"time"
)

// Runtime runs agents. It is safe for concurrent use.
type Runtime interface {
	// Run takes one turn. When ctx ends it ends the agent's whole process tree
	// within two seconds and returns ctx's error; any other error is a *Failure.
	// With an error too, the Result holds what was produced and spent so far.
	// No callback of the Turn is called after Run has returned.
	Run(ctx context.Context, t Turn) (Result, error)

	// Prepare is a hint that a Turn with no Conversation and this Launch's Key
	// may come. It returns at once, and nothing is sent to a model.
	Prepare(l Launch)

	// Dismiss is a hint that no Turn with that FilesDir, which is one issue's, will come soon. It returns at once.
	Dismiss(filesDir string)
}

// Launch is what is fixed when an agent's process starts.
type Launch struct {
	Agent           *Agent
	Dir             string // where it works
	FilesDir        string // outside Dir: it may read here, and write too if it can edit
	TrustRepoConfig bool
	// Private lists baton's own files and folders, which an agent below full access may neither read nor
	// change, wherever they lie. Some may not exist yet. None of them holds Dir or FilesDir.
	Private []string
}

// Key is equal for launches that one process can serve. An agent's name and
// instructions are no part of it, since they travel in the prompt.
func (l Launch) Key() string {
	a := l.Agent
	return fmt.Sprintf("%q %q %t %q %q %q %q %q %q %q",
		l.Dir, l.FilesDir, l.TrustRepoConfig, l.Private, a.Runtime, a.Access, a.Model, a.Command, a.Args, a.PassEnv)
}

// Turn is one prompt to one agent.
type Turn struct {
	Launch
	Issue        IssueID
	Conversation string // the id to resume, or "" for a new one
	Prompt       string // all that the agent is told, its instructions included
	OutDir       string // within FilesDir: what is put here goes to the thread

	// Log takes a readable account of the turn, in whole lines of bounded length.
	Log io.Writer
	// Began reports the conversation's id, as soon as the CLI has the prompt.
	Began func(conversation string)
	// Step reports what the agent does now, in a few words. It does not block.
	Step func(words string)
	// Approve asks the thread and waits for the answer, or for ctx to end.
	Approve func(ctx context.Context, p Permission) bool
}

// Permission is something that an agent wants to do beyond its access level.
type Permission struct {
	Action string // completes "Backend wants to …": "run a command", "write a file"
	Detail string // the exact command or path
}

// Result is what a turn produced.
type Result struct {
	Answer string   // the final answer, at most MaxAnswerBytes
	Cut    bool     // the answer was longer than that
	Notes  []string // Markdown for the thread: a denial that could not be asked about, a question
	Usage  Usage
}

// Usage is what one turn spent, as the CLI reports it.
type Usage struct {
	InputTokens  int64 // cached ones included
	OutputTokens int64
	CostUSD      *float64 // nil: unknown, which is not zero
}

// FailureKind tells apart the failures that need different cures.
type FailureKind string

const (
	Transient        FailureKind = "transient"
	UsageLimit       FailureKind = "usage_limit"
	NotInstalled     FailureKind = "not_installed"
	NotLoggedIn      FailureKind = "not_logged_in"
	ConversationGone FailureKind = "conversation_gone" // the prompt was not sent
	TimedOut         FailureKind = "timed_out"
	Broken           FailureKind = "broken" // anything else that trying again by itself cannot mend
)

// Failure is a turn that gave no answer.
type Failure struct {
	Kind    FailureKind
	Cause   string    // one sentence of Markdown, for the thread
	Cure    string    // another, saying what to do
	Output  string    // the CLI's own last words, if they help; plain text
	ResetAt time.Time // of a usage limit; zero if the CLI does not say
}

func (f *Failure) Error() string { return f.Cause }
