package slack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"baton/core"
	"baton/core/lane"
)

// operatorWait spaces out requests that can work only after someone has mended the app.
const operatorWait = time.Minute

// slack-go reports a body of {} or {"ok":false} as a success.
var errEmptyAnswer = errors.New("the answer was empty")

// token is one of the app's two credentials.
type token struct {
	env   string
	cure  string
	wrong []string // prefixes of the other kinds of token
}

var (
	botToken = token{"SLACK_BOT_TOKEN",
		"set it to the Bot User OAuth Token (xoxb-…) from OAuth & Permissions at https://api.slack.com/apps, and restart baton",
		[]string{"xapp-", "xoxp-"}}
	appToken = token{"SLACK_APP_TOKEN",
		"set it to an App-Level Token (xapp-…) with the scope connections:write from Basic Information at https://api.slack.com/apps, and restart baton",
		[]string{"xoxb-", "xoxp-"}}
)

// tokenError is a credential that does not work.
type tokenError struct {
	token   token
	problem string
}

func (e *tokenError) Error() string { return e.token.env + " " + e.problem + "; " + e.token.cure }

// bad is NotSent, so that a reply waits for a new token instead of being given up.
func (t token) bad(problem string) error {
	return &core.ChatError{Outcome: core.NotSent, After: operatorWait, Err: &tokenError{t, problem}}
}

func isBadToken(err error) bool {
	_, ok := errors.AsType[*tokenError](err)
	return ok
}

func (t token) check(value string) error {
	if value == "" {
		return t.bad("is not set")
	}
	for _, prefix := range t.wrong {
		if strings.HasPrefix(value, prefix) {
			return t.bad("holds another kind of token (" + prefix + "…), as when the two Slack tokens are swapped")
		}
	}
	return nil
}

// explainSignIn is explain for a request that only tests the token.
func (t token) explainSignIn(err error) error {
	if code := codeOf(err); slices.Contains(tokenCodes, code) || code == "missing_scope" {
		return t.bad("was refused by Slack (" + code + ")")
	}
	return explain(err)
}

// codedError puts words to one of Slack's codes and keeps the code.
type codedError struct{ code, words string }

func (e *codedError) Error() string { return "Slack answered " + e.code + ": " + e.words }

func codeOf(err error) string {
	if coded, ok := errors.AsType[*codedError](err); ok {
		return coded.code
	}
	answer, _ := errors.AsType[slack.SlackErrorResponse](err)
	return answer.Err
}

func refused(err error) error { return &core.ChatError{Outcome: core.Refused, Err: err} }

func held(code, words string) error {
	return &core.ChatError{Outcome: core.NotSent, After: operatorWait, Err: &codedError{code, words}}
}

// explain turns the failure of a request made with the bot token into a *core.ChatError.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*core.ChatError](err); ok {
		return known
	}
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return rateLimited(limited.RetryAfter)
	}
	if answer, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		return explainCode(answer)
	}
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return explainStatus(status.Code)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // a response_url is a secret
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return &core.ChatError{Outcome: core.NotSent, Err: fmt.Errorf("cannot reach Slack; check the network and api_url: %w", err)}
	}
	return &core.ChatError{Err: fmt.Errorf("no usable answer from Slack: %w", err)}
}

func explainCode(answer slack.SlackErrorResponse) error {
	code := answer.Err
	switch cure := refusalCure(code); {
	case cure != "":
		return refused(&codedError{code, cure})
	case holdCures[code] != "":
		return held(code, holdCures[code])
	case slices.Contains(shapeCodes, code):
		return refused(&codedError{code, "it cannot show this message"})
	case slices.Contains(rateCodes, code):
		return rateLimited(0)
	case slices.Contains(tokenCodes, code):
		return botToken.bad("was refused by Slack (" + code + ")")
	case code == "missing_scope":
		return held(code, "the app lacks "+answer.Needed+"; "+scopeCure)
	}
	return &core.ChatError{Err: &codedError{code, "the request failed"}}
}

func explainStatus(status int) error {
	err := fmt.Errorf("HTTP %d (%s) from Slack", status, http.StatusText(status))
	switch {
	case status == http.StatusTooManyRequests:
		return rateLimited(0)
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return &core.ChatError{Err: err}
	case status == http.StatusRequestEntityTooLarge:
		return refused(err)
	}
	// Slack's own refusals come with HTTP 200, so this one is a proxy's or a wrong address's.
	return &core.ChatError{Outcome: core.NotSent, Err: fmt.Errorf("%w; check api_url and any proxy", err)}
}

var errRateLimited = errors.New("baton has reached one of Slack's rate limits")

func rateLimited(after time.Duration) error {
	return &core.ChatError{Outcome: core.NotSent, After: max(after, time.Second), Err: errRateLimited}
}

// lasting reports whether Slack would answer a read in the same way if asked again.
func lasting(err error) bool {
	code := codeOf(err)
	return code != "" && holdCures[code] == "" && !slices.Contains(passingCodes, code)
}

// askedWait is how long Slack wants to be left alone after err.
func askedWait(err error) time.Duration {
	if failure, ok := errors.AsType[*core.ChatError](err); ok {
		return failure.After
	}
	return 0
}

// patiently repeats a request that is safe to repeat: through rate limits
// until ctx ends, and a few times through other passing failures.
func patiently(ctx context.Context, request func() error) error {
	for failures := 0; ; {
		err := request()
		if err == nil || lasting(err) || isBadToken(err) {
			return err
		}
		wait := askedWait(err)
		if !errors.Is(err, errRateLimited) {
			if failures++; failures > 3 {
				return err
			}
			wait = 25 * time.Millisecond << failures
		}
		if !lane.Sleep(ctx, wait) {
			return err
		}
	}
}
