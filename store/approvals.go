package store

import "baton/core"

// Approval is an agent's request for something beyond its access level.
type Approval struct {
	ID      core.ApprovalID
	IssueID core.IssueID
	RunID   core.RunID
	PostID  core.PostID
	Agent   string
	Verdict Verdict
	Action  string
	Detail  string
}

// Verdict is the answer to an Approval.
type Verdict string

const (
	Undecided       Verdict = ""
	Allowed         Verdict = "allowed"
	AllowedForIssue Verdict = "always"
	Denied          Verdict = "denied"
	Lapsed          Verdict = "lapsed" // nobody answered in time, or the run ended
)

// Grants reports whether the agent may go ahead.
func (v Verdict) Grants() bool { return v == Allowed || v == AllowedForIssue }

func (q Queries) Approval(id core.ApprovalID) (*Approval, error) {
	return one[Approval](q.db.Where("id = ?", id))
}

func (q Queries) UndecidedApprovals(r *Run) ([]*Approval, error) {
	return all[Approval](q.db.Where("issue_id = ? AND verdict = '' AND run_id = ?", r.IssueID, r.ID))
}

// StandingApproval returns the approval that lets r's agent do exactly p anywhere on its issue.
func (q Queries) StandingApproval(r *Run, p core.Permission) (*Approval, error) {
	return one[Approval](q.db.Where("issue_id = ? AND verdict = ? AND agent = ? AND action = ? AND detail = ?",
		r.IssueID, AllowedForIssue, r.Agent, p.Action, p.Detail))
}

func (tx *Tx) AddApproval(a *Approval) { tx.insert(a) }

func (tx *Tx) SaveApproval(a *Approval) {
	tx.update(a, "post_id", "verdict")
	tx.Notify(RunSteered, int64(a.RunID))
}
