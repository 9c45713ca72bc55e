package driver

import (
	"fmt"
	"net/http"
	"strings"

	"baton/adapters/agentcli/proc"
	"baton/core"
)

// CLI is how a program is spoken of in a thread. All are Markdown.
type CLI struct {
	Name    string
	Install string // the cure when it is missing
	Login   string // the cure when it is not logged in
}

// Fail words a failure of the given kind. Output is what the CLI said.
func (c CLI) Fail(kind core.FailureKind, output string) *core.Failure {
	cause, cure := " reported an error.", "Mend what its message names, then retry."
	switch kind {
	case core.NotInstalled:
		cause, cure = " is not installed, or not on baton's PATH.", c.Install
	case core.NotLoggedIn:
		cause, cure = " is not logged in, or its key was refused.", c.Login
	case core.UsageLimit:
		cause, cure = " has reached its usage limit.", "Wait for the limit to reset, or raise it with the provider."
	case core.Transient:
		cause, cure = " could not get an answer from its model.", "Retry in a while. If it goes on, check the network and the provider's status."
	case core.ConversationGone:
		cause, cure = " no longer has this conversation.", "Start afresh from the thread."
	default:
	}
	return &core.Failure{Kind: kind, Cause: c.Name + cause, Cure: cure, Output: lastWords(output)}
}

// Broken words a failure that only a person can mend. The cause follows the CLI's name.
func (c CLI) Broken(cause, cure, output string) *core.Failure {
	return &core.Failure{Kind: core.Broken, Cause: c.Name + " " + cause, Cure: cure, Output: lastWords(output)}
}

// TooLong words the failure of a conversation that has outgrown the model.
func (c CLI) TooLong(output string) *core.Failure {
	return c.Broken("was given more than its model can read.", "Say `@baton reset`, or ask in a new thread with less text.", output)
}

// NoCredit words the failure of an account that waiting will not fill.
func (c CLI) NoCredit(output string) *core.Failure {
	return c.Broken("has no credit left.", "Add credit with the provider, then retry.", output)
}

// Ended words the failure of a process whose output ended before its answer.
// One that was at work, or was killed, may well get through another time.
func (c CLI) Ended(p *proc.Process, atWork bool) *core.Failure {
	const cure = "Run it by hand in the workspace's folder to see why, and check the agent's `runtime`, `command` and `args`."
	if !p.Linger() {
		return c.Broken("stopped talking before it answered.", cure, p.Noise.String())
	}
	failure := c.Broken(fmt.Sprintf("ended before it answered (%s).", p.Wait()), cure, p.Noise.String())
	if atWork || !p.Wait().Exited() {
		failure.Kind = core.Transient
	}
	return failure
}

// KindOfStatus tells what a model's HTTP status means.
func KindOfStatus(status int) core.FailureKind {
	switch {
	case status == http.StatusUnauthorized:
		return core.NotLoggedIn
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= 500 && status < 600:
		return core.Transient
	}
	return core.Broken
}

func lastWords(output string) string {
	const limit = 1500
	return strings.ToValidUTF8(string(proc.LastLines([]byte(strings.TrimSpace(output)), limit)), "")
}
