package issue

import (
	"fmt"
	"strconv"
	"strings"

	"baton/core"
	"baton/store"
)

// Action is what a button on an issue stands for. It names the very thing that
// it acts on, so a second or a late press does nothing.
type Action struct {
	Verb   Verb
	Issue  core.IssueID
	Target int64  // the id that the verb's comment names
	Agent  string // only for CallOffered
}

// Verb is the kind of an Action.
type Verb string

const (
	StopRequest     Verb = "stop"     // a status message
	ContinueRequest Verb = "continue" // a status message
	RetryRun        Verb = "retry"    // a run
	CallOffered     Verb = "call"     // a comment
	Allow           Verb = "allow"    // an approval
	AllowForIssue   Verb = "always"   // an approval
	Deny            Verb = "deny"     // an approval
)

// Button returns a button for the action.
func (a Action) Button(label string) core.Button {
	return core.Button{Label: label, Action: a.String()}
}

func (a Action) String() string {
	return fmt.Sprintf("%s:%d:%d:%s", a.Verb, a.Issue, a.Target, a.Agent)
}

// ParseAction is the inverse of String.
func ParseAction(text string) (Action, bool) {
	fields := strings.Split(text, ":")
	if len(fields) != 4 {
		return Action{}, false
	}
	issue, issueErr := strconv.ParseInt(fields[1], 10, 64)
	target, targetErr := strconv.ParseInt(fields[2], 10, 64)
	return Action{Verb(fields[0]), core.IssueID(issue), target, fields[3]}, issueErr == nil && targetErr == nil
}

// Act does what a button stands for, for someone who is allowed to. If there
// is nothing to do, it returns why.
func (i *Issue) Act(a Action, by core.Author) (whyNot string, err error) {
	switch a.Verb {
	case StopRequest:
		if i.first(func(r *store.Run) bool { return r.StatusID == core.PostID(a.Target) }) == nil {
			return "That has ended already.", nil
		}
		return i.Steer(core.Stop, by)
	case ContinueRequest:
		return i.release(by, func(r *store.Run) bool { return r.StatusID == core.PostID(a.Target) })
	case RetryRun:
		run, err := i.change.Run(core.RunID(a.Target))
		if err != nil {
			return "", err
		}
		return i.retry(run, by)
	case CallOffered:
		return i.callOffered(core.CommentID(a.Target), a.Agent, by)
	case Allow:
		return i.answer(core.ApprovalID(a.Target), store.Allowed, by)
	case AllowForIssue:
		return i.answer(core.ApprovalID(a.Target), store.AllowedForIssue, by)
	case Deny:
		return i.answer(core.ApprovalID(a.Target), store.Denied, by)
	default:
		return staleButton, nil
	}
}

const staleButton = "That button no longer does anything."
