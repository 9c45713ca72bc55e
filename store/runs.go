package store

import "baton/core"

// Run is one agent's turn on an issue.
type Run struct {
	ID        core.RunID
	IssueID   core.IssueID
	Workspace string
	Agent     string
	State     core.RunState

	StatusID  core.PostID    // the status message, which stands for the request
	CommentID core.CommentID // the comment that called it
	Requester core.UserID    // the person at the start of the chain
	Handoff   bool           // an agent called it
	Merged    bool           // more than one comment did

	Hold      Hold // why it is held
	Waived    bool // a person let it pass the budget
	Ready     bool // it is next on its issue, and needs only a worker
	NotBefore Time

	SeenSeq       int64 // the issue's Seq when it started: its prompt ends there
	Starts        int
	Stumbles      int // transient failures
	Interruptions int // crashes of baton
	Stopping      bool
	Asking        int // approvals that it waits for
	Retried       bool
	Step          string
	Failure       core.FailureKind // of its last attempt

	InputTokens  int64
	OutputTokens int64
	CostUSD      *float64 // nil: unknown

	QueuedAt  Time
	StartedAt Time
	EndedAt   Time
}

// Hold says what a held run waits for a person to overrule.
type Hold string

const (
	HoldAsk           Hold = "ask"
	HoldHandoffs      Hold = "max_handoffs"
	HoldDailyHandoffs Hold = "max_daily_handoffs"
	HoldIssueBudget   Hold = "issue_budget_usd"
	HoldDailyBudget   Hold = "daily_budget_usd"
	HoldLate          Hold = "late"
)

func (q Queries) Run(id core.RunID) (*Run, error) { return one[Run](q.db.Where("id = ?", id)) }

// UnfinishedRuns returns an issue's held, queued and running runs, in the order called.
func (q Queries) UnfinishedRuns(issue core.IssueID) ([]*Run, error) {
	return all[Run](q.db.Where("issue_id = ? AND ended_at = 0", issue).Order("id"))
}

// RequestRuns returns the runs that a status message shows, in the order called.
func (q Queries) RequestRuns(issue core.IssueID, status core.PostID) ([]*Run, error) {
	return all[Run](q.db.Where("issue_id = ? AND status_id = ?", issue, status).Order("id"))
}

// RequestHandoffs counts the hand-offs of a request that were let through.
func (q Queries) RequestHandoffs(issue core.IssueID, status core.PostID) (int, error) {
	return value[int](q.db.Raw("SELECT COUNT(*) FROM runs WHERE issue_id = ? AND status_id = ? AND handoff AND hold = ''", issue, status))
}

// LastSetback returns the issue's latest run that failed or was stopped, and was not retried.
func (q Queries) LastSetback(issue core.IssueID) (*Run, error) {
	return one[Run](q.db.Where("issue_id = ? AND state IN ('failed', 'stopped') AND hold = '' AND NOT retried", issue).Order("ended_at DESC, id"))
}

// CloseSetbacks marks the issue's failed and stopped runs as retried, and returns them. With no agents named, it is those of all.
func (tx *Tx) CloseSetbacks(issue core.IssueID, agents []string) ([]core.RunID, error) {
	return value[[]core.RunID](tx.db.Raw(`UPDATE runs SET retried = TRUE WHERE issue_id = ? AND state IN ('failed', 'stopped')
		AND NOT retried AND (? OR agent IN ?) RETURNING id`, issue, len(agents) == 0, agents))
}

// WaitingRuns returns the held and queued runs of all issues.
func (q Queries) WaitingRuns() ([]*Run, error) {
	return all[Run](q.db.Where("ended_at = 0 AND state <> 'running'").Order("issue_id, id"))
}

func (q Queries) RunningRuns() ([]*Run, error) {
	return all[Run](q.db.Where("state = 'running'").Order("id"))
}

// AgentsAtWork is RunningRuns with only the workspaces and agents filled in.
func (q Queries) AgentsAtWork() ([]*Run, error) {
	return all[Run](q.db.Raw("SELECT workspace, agent FROM runs WHERE state = 'running'"))
}

// NextRun returns the oldest run that could start now, with only the ids filled in, in the
// first workspace whose name sorts after the given one. It passes over busy agents, each
// written "workspace/agent".
func (q Queries) NextRun(afterWorkspace string, now Time, busy []string) (*Run, error) {
	query := q.db.Select("id, issue_id").Where("state = 'queued' AND workspace > ? AND ready AND not_before <= ?", afterWorkspace, now)
	if len(busy) > 0 {
		query = query.Where("workspace || '/' || agent NOT IN ?", busy)
	}
	return one[Run](query.Order("workspace, id"))
}

// NextDelayEnd returns when the first of the runs that wait for a time is due, or 0.
func (q Queries) NextDelayEnd(now Time) (Time, error) {
	return value[Time](q.db.Raw("SELECT COALESCE(MIN(not_before), 0) FROM runs WHERE state = 'queued' AND not_before > ?", now))
}

func (q Queries) QueueLength(workspace string) (int, error) {
	return value[int](q.db.Raw("SELECT COUNT(*) FROM runs WHERE state = 'queued' AND workspace = ?", workspace))
}

// NewIssuesWaiting counts those of a workspace whose first run needs only a worker, on whichever machine.
func (q Queries) NewIssuesWaiting(workspace string) (int, error) {
	return value[int](q.db.Raw(`SELECT COUNT(*) FROM runs WHERE state = 'queued' AND workspace = ? AND ready
		AND (SELECT last_agent FROM issues WHERE id = issue_id) = ''`, workspace))
}

// QueuePlace returns r's place, from 1, among its workspace's runs that wait for a worker.
func (q Queries) QueuePlace(r *Run) (int, error) {
	return value[int](q.db.Raw("SELECT COUNT(*) FROM runs WHERE state = 'queued' AND workspace = ? AND id <= ? AND ready", r.Workspace, r.ID))
}

func (tx *Tx) AddRun(r *Run) { tx.insert(r) }

// SaveRun writes how r differs from the run as it is stored.
func (tx *Tx) SaveRun(stored Run, r *Run) { amend(tx, &stored, r) }

// SetStep records what a running run does now.
func (tx *Tx) SetStep(r *Run, step string) {
	tx.exec("UPDATE runs SET step = ? WHERE id = ? AND state = 'running'", step, r.ID)
	tx.Notify(IssueChanged, int64(r.IssueID))
}

// Conversation is what an agent's CLI remembers of an issue.
type Conversation struct {
	IssueID core.IssueID
	Agent   string
	Runtime core.RuntimeName
	CLIID   string `gorm:"column:cli_id"`
	SeenSeq int64  // it has read the comments up to this Seq
}

func (q Queries) Conversation(issue core.IssueID, agent string) (*Conversation, error) {
	return one[Conversation](q.db.Where("issue_id = ? AND agent = ?", issue, agent))
}

func (q Queries) Conversations(issue core.IssueID) ([]*Conversation, error) {
	return all[Conversation](q.db.Where("issue_id = ?", issue))
}

// PutConversation makes c its agent's conversation on its issue.
func (tx *Tx) PutConversation(c Conversation) {
	tx.exec(`INSERT INTO conversations (issue_id, agent, runtime, cli_id, seen_seq) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (issue_id, agent) DO UPDATE SET runtime = excluded.runtime, cli_id = excluded.cli_id, seen_seq = excluded.seen_seq`,
		c.IssueID, c.Agent, c.Runtime, c.CLIID, c.SeenSeq)
}

// MarkSeen records that r's agent has read r's prompt, unless its conversation was forgotten meanwhile.
func (tx *Tx) MarkSeen(r *Run) {
	tx.exec("UPDATE conversations SET seen_seq = ? WHERE issue_id = ? AND agent = ?", r.SeenSeq, r.IssueID, r.Agent)
}

func (tx *Tx) ForgetConversations(issue core.IssueID) {
	tx.exec("DELETE FROM conversations WHERE issue_id = ?", issue)
}
