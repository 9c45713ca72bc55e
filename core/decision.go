package core

// Control is a word that, after a mention of the bot, steers the issue.
type Control string

const (
	Stop     Control = "stop"
	Retry    Control = "retry"
	Continue Control = "continue"
	Finish   Control = "done"
	Why      Control = "why"
	Diff     Control = "diff"
	Reset    Control = "reset"
)

// Decision is what one comment starts, and why.
type Decision struct {
	Calls    []string  `json:"calls,omitempty"`  // agents, in order, each once
	Offers   []string  `json:"offers,omitempty"` // near misses, none of them in Calls
	Control  Control   `json:"control,omitempty"`
	Mentions []Mention `json:"mentions,omitempty"`
	Unlisted int       `json:"unlisted,omitempty"` // further at signs, too many to list, that call nobody
}

// Mention is one at sign of a comment, and what came of it.
type Mention struct {
	Span
	Agent  string `json:"agent,omitempty"` // the agent that it names or nearly names
	Reason Reason `json:"reason"`
}

// Reason says why a mention did or did not call.
type Reason string

const (
	Called      Reason = "called"
	NotAllowed  Reason = "not_allowed"
	OverLimit   Reason = "over_limit"
	NeedsOK     Reason = "needs_ok" // handoff = "ask"
	HandoffsOff Reason = "handoffs_off"
	TooOld      Reason = "too_old" // missed for more than a day
)
