package core

// Ids of what baton stores.
type (
	IssueID    int64
	CommentID  int64
	RunID      int64
	PostID     int64
	ApprovalID int64
	ScheduleID int64
)

// IssueStatus says whose turn it is on an issue.
type IssueStatus string

const (
	Working IssueStatus = "working"
	Waiting IssueStatus = "waiting" // for a person
	Open    IssueStatus = "open"
	Done    IssueStatus = "done"
)

// RunState is how far one agent's turn has come.
type RunState string

const (
	Held      RunState = "held" // called, but a person must let it go on
	Queued    RunState = "queued"
	Running   RunState = "running"
	Succeeded RunState = "succeeded"
	Failed    RunState = "failed"
	Stopped   RunState = "stopped"
)

// AuthorKind says who wrote a comment.
type AuthorKind string

const (
	ByPerson   AuthorKind = "person"
	ByOutsider AuthorKind = "outsider" // a person or a bot that may not call
	ByBot      AuthorKind = "bot"
	ByAgent    AuthorKind = "agent"
	BySchedule AuthorKind = "schedule"
)
