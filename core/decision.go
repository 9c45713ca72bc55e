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

// Mention is one at sign of a comment, and what came of it. A direct message
// that calls without one has a Mention with an empty span.
type Mention struct {
	Span
	Agent  string `json:"agent,omitempty"` // the agent that it names or nearly names
	Reason Reason `json:"reason"`
}

// Reason says why a mention did or did not call.
type Reason string

// Reasons of a mention that calls.
const (
	Called    Reason = "called"
	ByDefault Reason = "by_default" // baton was addressed and no agent named
)

// Reasons for which a call is withheld.
const (
	NotAllowed  Reason = "not_allowed"
	OverLimit   Reason = "over_limit"
	NeedsOK     Reason = "needs_ok" // handoff = "ask"
	HandoffsOff Reason = "handoffs_off"
	TooOld      Reason = "too_old" // missed for more than a day
)

// Reasons of a near miss, which is offered.
const (
	NotFirst  Reason = "not_first"  // another name came first, or opened a line
	NoSpace   Reason = "no_space"   // bold, a bracket or punctuation touches the at sign
	Suffixed  Reason = "suffixed"   // a particle or the like is attached to the name
	FullWidth Reason = "full_width" // ＠, or a name in full-width letters
	Typo      Reason = "typo"
	GroupName Reason = "group_name" // a role or user group with an agent's name
)

// Reasons of an at sign that neither calls nor offers.
const (
	InCode      Reason = "in_code"
	InQuote     Reason = "in_quote"
	InLink      Reason = "in_link"
	InAddress   Reason = "in_address" // an e-mail address, a domain, a handle or a package
	NoName      Reason = "no_name"
	UnknownName Reason = "unknown_name"
	PersonName  Reason = "person_name"
	BotName     Reason = "bot_name"
	OwnName     Reason = "own_name"
	Repeated    Reason = "repeated"
	InPassing   Reason = "in_passing" // inside a sentence, while another name opens a line
)
