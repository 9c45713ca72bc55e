// Package cue is what the stand-in CLI and the test that directs it say to each other, as lines of JSON.
package cue

import "time"

// Turn tells the test that the stand-in has a prompt.
type Turn struct {
	Prompt       string
	Dir          string
	Env          []string
	PID          int
	Conversation string
	Resumed      bool
}

// Cue tells the stand-in what to do next. It answers each but the last with Done.
type Cue struct {
	Say      string // interim text
	Step     string // a command to report
	Ask      string // a command to ask about
	Stubborn bool   // start a child that leaves the process group and ignores polite signals
	End      *End
}

// Done reports on a Cue.
type Done struct {
	Allowed bool
	PID     int
}

// End is how the turn ends.
type End struct {
	Answer     []byte // not always valid UTF-8
	CostUSD    float64
	APIStatus  int       // fail as the CLI does at this answer from its API
	LimitUntil time.Time // fail at a usage limit
}
