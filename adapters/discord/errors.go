package discord

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"baton/core"
	"baton/core/markdown"
)

// Discord's error codes.
const (
	codeUnknownChannel  = 10003
	codeUnknownMember   = 10007
	codeUnknownMessage  = 10008
	codeUnknownUser     = 10013
	codeUnknownWebhook  = 10015
	codeForbiddenName   = 20031
	codeOpeningTooFast  = 40003
	codeSendingOff      = 40004
	codeTooLarge        = 40005
	codeFeatureOff      = 40006
	codeForumNotReady   = 40058
	codeAnswered        = 40060
	codeTagNeeded       = 40067
	codeProxyBlock      = 40333
	codeNoAccess        = 50001
	codeDirectRefused   = 50007
	codeNoPermission    = 50013
	codeChannelType     = 50024
	codeBadWebhookToken = 50027
	codeBadForm         = 50035
	codeArchived        = 50083
	codeOverloaded      = 130000
	codeThreadExists    = 160004
	codeLocked          = 160005
	codeTooManyThreads  = 160006
	codeAutoMod         = 200000
	codeAutoModTitle    = 200001
	codeLinkFilter      = 240000
)

const (
	tokenProblem  = "DISCORD_BOT_TOKEN is not a token that Discord accepts"
	tokenCure     = "open your application at https://discord.com/developers/applications, press Reset Token on its Bot page, put the new token in DISCORD_BOT_TOKEN and start baton again"
	intentProblem = "the Message Content intent is off, so Discord hides what people write"
	intentCure    = "open your application at https://discord.com/developers/applications and switch on Message Content Intent on its Bot page"
)

var (
	errToken       = errors.New(tokenProblem + ": " + tokenCure)
	errIntent      = errors.New(intentProblem + ": " + intentCure)
	errRateLimited = errors.New("baton has reached a rate limit of Discord's")
	errNoHistory   = errors.New("the bot cannot read this channel's earlier messages: give it the Read Message History permission")
)

var explanations = map[int]string{
	codeUnknownChannel: "the channel or thread does not exist",
	codeUnknownMessage: "the message has been deleted",
	codeTooLarge:       "the file is larger than this Discord server accepts",
	codeTagNeeded:      "the forum demands a tag on each post: make tags optional in its settings",
	codeProxyBlock:     "Cloudflare, which stands in front of Discord, blocks requests from this machine",
	codeNoAccess:       "the bot cannot see the channel: invite it to the server and give it the View Channel permission",
	codeDirectRefused:  "the person does not accept direct messages from the bot",
	codeNoPermission:   "the bot lacks a permission in the channel: `baton doctor` names it",
	codeChannelType:    "this kind of channel has no threads: use a text, announcement or forum channel",
	codeLocked:         "the thread is locked: unlock it, or start a new one",
	codeTooManyThreads: "the server has too many open threads: close some",
	codeAutoMod:        "the server's AutoMod blocked the message: exempt the bot's role from that rule",
	codeLinkFilter:     "Discord's filter blocked a link in the message",
}

// apiError is the body of an answer that is not a success.
type apiError struct {
	Code       int     `json:"code"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retry_after"`
	Global     bool    `json:"global"`
	status     int
}

func readError(status int, body []byte) *apiError {
	e := &apiError{status: status}
	_ = json.Unmarshal(body, e) // a proxy answers in HTML, and then the status is all there is
	if status == http.StatusRequestEntityTooLarge {
		e.Code = codeTooLarge
	}
	return e
}

func (e *apiError) Error() string {
	if text, ok := explanations[e.Code]; ok {
		return fmt.Sprintf("%s (Discord error %d)", text, e.Code)
	}
	if e.Code == 0 {
		return fmt.Sprintf("Discord answered %d %s", e.status, http.StatusText(e.status))
	}
	return fmt.Sprintf("%s (Discord error %d)", markdown.Line(e.Message, 200), e.Code)
}

// classify says what became of the request. Rate limits are not its business.
func (e *apiError) classify() error {
	switch {
	case e.Code == codeOverloaded || e.Code == codeForumNotReady:
		return &core.ChatError{Outcome: core.NotSent, After: time.Second, Err: e}
	case e.status >= http.StatusInternalServerError:
		return &core.ChatError{Outcome: core.Unknown, Err: e}
	case e.status == http.StatusUnauthorized && e.Code != codeBadWebhookToken:
		// What baton owes the chat must still be there when it has a new token.
		return &core.ChatError{Outcome: core.NotSent, After: time.Minute, Err: errToken}
	case e.Code == codeSendingOff || e.Code == codeFeatureOff: // for a while, and Discord does not say how long
		return &core.ChatError{Outcome: core.NotSent, Err: e}
	case e.Code == codeProxyBlock || e.Code == 0 && e.status != http.StatusBadRequest:
		// Something in front of Discord answered, and its mood may pass.
		return &core.ChatError{Outcome: core.NotSent, Err: e}
	}
	return refused(e)
}

func refused(err error) error { return &core.ChatError{Outcome: core.Refused, Err: err} }

// beforeSending is for the failure of a step that only prepares a post:
// whatever became of that step, the post itself was not sent.
func beforeSending(err error) error {
	if outcomeOf(err) != core.Unknown {
		return err
	}
	return &core.ChatError{Outcome: core.NotSent, Err: err}
}

func outcomeOf(err error) core.Outcome {
	if e, ok := errors.AsType[*core.ChatError](err); ok {
		return e.Outcome
	}
	return core.Unknown
}

func waitOf(err error) time.Duration {
	if e, ok := errors.AsType[*core.ChatError](err); ok {
		return e.After
	}
	return 0
}

func hasCode(err error, codes ...int) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, e.Code)
}
