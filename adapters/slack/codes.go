package slack

import "strings"

const (
	closedCure = "the channel or thread is closed to posts; ask a Slack admin to open it"
	deniedCure = "baton has no access to that; type /invite @baton in the channel, or ask a Slack admin"
)

// Slack's error codes, by what they mean for baton.
var (
	tokenCodes   = []string{"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type"}
	rateCodes    = []string{"ratelimited", "rate_limited"}
	passingCodes = []string{"internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org", "invalid_cursor"}
	shapeCodes   = []string{"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}

	// holdCures are for states that pass or that an admin can end, so nothing is given up.
	holdCures = map[string]string{
		"org_login_required":         "the workspace is moving into an Enterprise organisation; wait until that is done",
		"external_channel_migrating": "the channel is being moved; wait until that is done",
		"accesslimited":              "Slack takes no requests from this network; ask a Slack admin to allow baton's address",
		"team_access_not_granted":    "the app has no access to this workspace; ask a Slack admin to add it",
		"message_limit_exceeded":     "the workspace is over the message limit of Slack's free plan; wait, or change the plan",
	}
	refusalCures = map[string]string{
		"channel_not_found":                     "the channel is gone, or is private and baton is not in it; check its id and type /invite @baton there",
		"not_in_channel":                        "baton is not in the channel; type /invite @baton there",
		"is_archived":                           "the channel is archived; unarchive it or use another",
		"is_inactive":                           "the channel is archived, frozen or deleted",
		"invalid_channel":                       "the channel is gone or archived; use another",
		"ekm_access_denied":                     closedCure,
		"posting_to_channel_denied":             closedCure,
		"access_denied":                         deniedCure,
		"channel_is_limited_access":             deniedCure,
		"no_permission":                         deniedCure,
		"not_visible":                           deniedCure,
		"method_not_supported_for_channel_type": "baton cannot work in this kind of conversation; use a channel",
		"cannot_reply_to_message":               "that message takes no replies; start a new thread",
		"thread_not_found":                      "the thread was deleted; start a new one",
		"message_not_found":                     "the message was deleted",
		"cant_update_message":                   "the message cannot be edited",
		"block_mismatch":                        "the message cannot be edited",
		"edit_window_closed":                    "the message is too old to edit",
		"no_text":                               "the message is empty",
		"metadata_too_large":                    "the message's key is too long",
		"invalid_metadata_schema":               "the message's key is malformed",
		"invalid_arguments":                     "the request is malformed",
		"messages_tab_disabled":                 "direct messages are off; turn on the Messages tab under App Home in the app's settings",
		"file_not_found":                        "the file was deleted; attach it again",
		"file_deleted":                          "the file was deleted; attach it again",
		"file_uploads_disabled":                 "file uploads are off; ask a Slack admin to allow them",
		"file_upload_size_restricted":           "the file is larger than this Slack workspace allows",
		"storage_limit_reached":                 "this Slack workspace has no room for more files",
	}
)

// refusalCure returns "" unless the code means that trying again cannot help.
func refusalCure(code string) string {
	switch {
	case strings.HasPrefix(code, "restricted_action"):
		return closedCure
	case strings.HasPrefix(code, "slack_connect_"):
		return "such files or links may not be shared with another organisation; use a channel that is not shared"
	}
	return refusalCures[code]
}
