package issue

import (
	"fmt"
	"strconv"
	"strings"

	"baton/core"
	"baton/core/markdown"
	"baton/store"
)

// longestDetail is the most that a person is asked to approve. More could not be shown whole.
const longestDetail = 6000

const withdrawn = "Not done: the agent stopped waiting before an answer came."

// Ask puts a running agent's request to the thread. The approval that it
// returns has a verdict already if there was no need, or no way, to ask.
func (i *Issue) Ask(r *store.Run, p core.Permission) (*store.Approval, error) {
	p.Detail = i.change.secrets.Hide(visible(p.Detail))
	if standing, err := i.change.StandingApproval(r, p); standing != nil || err != nil {
		return standing, err
	}
	a := &store.Approval{IssueID: i.ID, RunID: r.ID, Agent: r.Agent, Action: p.Action, Detail: p.Detail}
	if len(p.Detail) > longestDetail {
		a.Verdict = store.Denied
		i.Say(fmt.Sprintf("%s was not allowed to %s: at %d bytes, the request is too long to show here (the limit is %d).",
			markdown.Escape(r.Agent), markdown.Escape(p.Action), len(p.Detail), longestDetail))
		return a, nil
	}
	i.change.AddApproval(a)
	button := func(verb Verb, label string) core.Button {
		return Action{Verb: verb, Issue: i.ID, Target: int64(a.ID)}.Button(label)
	}
	post := &store.Post{
		Kind: store.NoticePost, RunID: r.ID, Notify: r.Requester, Body: question(a),
		Buttons: []core.Button{button(Allow, "Allow"), button(AllowForIssue, "Allow for this issue"), button(Deny, "Deny")},
	}
	i.Post(post)
	a.PostID = post.ID
	i.change.SaveApproval(a)
	r.Asking++
	i.touch(r)
	return a, nil
}

// Lapse denies an approval that the agent no longer waits for, unless it has just been answered.
func (i *Issue) Lapse(id core.ApprovalID, timedOut bool) (*store.Approval, error) {
	a, err := i.change.Approval(id)
	switch {
	case err != nil || a.Verdict != store.Undecided:
	case timedOut:
		i.decide(a, store.Lapsed, "Denied: nobody answered in time.")
	default:
		i.decide(a, store.Lapsed, withdrawn)
	}
	return a, err
}

func (i *Issue) answer(id core.ApprovalID, verdict store.Verdict, by core.Author) (whyNot string, err error) {
	a, err := i.change.Approval(id)
	if err != nil {
		return "", err
	}
	if a == nil || a.IssueID != i.ID || a.Verdict != store.Undecided {
		return "That question is no longer open.", nil
	}
	outcome := "Denied by %s."
	switch verdict {
	case store.Allowed:
		outcome = "Allowed by %s."
	case store.AllowedForIssue:
		outcome = "Allowed by %s, whenever it asks exactly this on this issue."
	default:
	}
	i.decide(a, verdict, fmt.Sprintf(outcome, nameOf(by)))
	return "", nil
}

// withdrawQuestions closes what r asked, as nothing could act on an answer now.
func (i *Issue) withdrawQuestions(r *store.Run) error {
	if r.Asking == 0 {
		return nil
	}
	open, err := i.change.UndecidedApprovals(r)
	for _, a := range open {
		i.decide(a, store.Lapsed, withdrawn)
	}
	return err
}

func (i *Issue) decide(a *store.Approval, verdict store.Verdict, outcome string) {
	a.Verdict = verdict
	i.change.SaveApproval(a)
	i.change.ClosePost(a.PostID, question(a)+"\n"+outcome)
	if r := i.Unfinished(a.RunID); r != nil {
		r.Asking--
		i.touch(r)
	}
}

// visible spells out the characters that could hide or reorder a part of what a person approves.
func visible(detail string) string {
	var b strings.Builder
	for _, r := range strings.ToValidUTF8(detail, "\uFFFD") {
		if r == '\n' || r == '\t' || strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "⟨%U⟩", r)
		}
	}
	return b.String()
}

func question(a *store.Approval) string {
	return fmt.Sprintf("%s wants to %s:\n%s", markdown.Escape(a.Agent), markdown.Escape(a.Action), markdown.Fence("", a.Detail))
}
