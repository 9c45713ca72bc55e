package slack

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"baton/core"
)

const scopeCure = "add the scope under OAuth & Permissions at https://api.slack.com/apps, and reinstall the app"

//go:embed manifest.json
var manifest string

// Manifest returns the JSON from which Slack makes the app.
func Manifest() string { return manifest }

// CreateAppURL returns the link that makes the app from the manifest.
func CreateAppURL() string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(manifest)) // a test parses it
	return "https://api.slack.com/apps?new_app=1&manifest_json=" + strings.ReplaceAll(url.QueryEscape(compact.String()), "+", "%20")
}

// Check examines each token, the app's scopes and baton's membership of each channel.
func (c *Chat) Check(ctx context.Context, channels []core.ChannelID) []core.Finding {
	self, botErr := c.signIn(ctx)
	_, appErr := c.socketURL(ctx)
	findings := []core.Finding{finding(botToken.env, botErr), finding(appToken.env, appErr)}
	if botErr != nil {
		return findings
	}
	findings = append(findings, checkScopes(self.Header.Get("X-OAuth-Scopes")))
	for _, id := range channels {
		findings = append(findings, finding("Slack channel "+string(id), c.checkChannel(ctx, id)))
	}
	return findings
}

func checkScopes(header string) core.Finding {
	var app slack.Manifest
	_ = json.Unmarshal([]byte(manifest), &app) // a test parses it
	granted := strings.Fields(strings.ReplaceAll(header, ",", " "))
	missing := slices.DeleteFunc(app.OAuthConfig.Scopes.Bot, func(scope string) bool { return slices.Contains(granted, scope) })
	if len(missing) == 0 {
		return core.Finding{Subject: "Slack scopes"}
	}
	return core.Finding{Subject: "Slack scopes", Problem: "the app lacks " + strings.Join(missing, ", "), Cure: scopeCure}
}

func (c *Chat) checkChannel(ctx context.Context, id core.ChannelID) error {
	return patiently(ctx, func() error {
		info, err := c.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: string(id)})
		switch {
		case err != nil:
		case info.IsArchived:
			err = slack.SlackErrorResponse{Err: "is_archived"}
		case !info.IsMember && !info.IsIM:
			err = slack.SlackErrorResponse{Err: "not_in_channel"}
		}
		return explain(err)
	})
}

// finding parts an error's words, which are "cause; cure".
func finding(subject string, err error) core.Finding {
	if err == nil {
		return core.Finding{Subject: subject}
	}
	words := err.Error()
	if coded, ok := errors.AsType[*codedError](err); ok && strings.Contains(coded.words, "; ") {
		words = coded.words
	}
	problem, cure, ok := strings.Cut(words, "; ")
	if !ok {
		cure = "try again, and see https://slack-status.com if it goes on"
	}
	return core.Finding{Subject: subject, Problem: problem, Cure: cure}
}
