package slack

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/core"
)

// Any outcome but Refused has an edit or an upload tried for ever.
func TestDocumentedRefusalsAreFinal(t *testing.T) {
	w := newWorld(t)
	p := newPost(w.say("@QA go").Thread, "", "hello")
	id := w.post(p).Message
	post := func() error { _, err := w.chat.Post(w.Context(), p); return err }
	edit := func() error { return w.chat.Edit(w.Context(), id, p) }
	upload := func() error { _, err := w.chat.Post(w.Context(), withFile(p)); return err }
	find := func() error { _, _, err := w.chat.Find(w.Context(), p); return err }
	download := func() error { return w.chat.Download(w.Context(), core.Attachment{Ref: "F0STUB"}, io.Discard) }
	for _, tt := range []struct {
		method  string
		request func() error
		codes   string
	}{
		{"chat.postMessage", post, `ekm_access_denied no_permission restricted_action_read_only_channel invalid_metadata_schema
			slack_connect_file_link_sharing_blocked slack_connect_canvas_sharing_blocked slack_connect_lists_sharing_blocked`},
		{"chat.update", edit, "access_denied block_mismatch edit_window_closed ekm_access_denied"},
		{"files.getUploadURLExternal", upload, "access_denied ekm_access_denied no_permission storage_limit_reached"},
		{"files.completeUploadExternal", upload, "invalid_channel posting_to_channel_denied"},
		{"conversations.replies", find, "access_denied channel_is_limited_access method_not_supported_for_channel_type"},
		{"files.info", download, "access_denied not_visible"},
	} {
		for code := range strings.FieldsSeq(tt.codes) {
			w.RefuseCalls(tt.method, code)
			w.fails(tt.request(), core.Refused, code)
		}
	}
	w.CloseThread(w.dev)
	w.fails(edit(), core.Refused, "archived")
}

func TestNothingIsGivenUpWhileSlackHoldsTheWorkspace(t *testing.T) {
	for code := range strings.FieldsSeq("org_login_required external_channel_migrating accesslimited team_access_not_granted message_limit_exceeded") {
		t.Run(code, func(t *testing.T) {
			w := newWorld(t)
			w.RefuseCalls("chat.postMessage", code)
			_, err := w.chat.Post(w.Context(), newPost(w.dev, "QA", "hello"))
			w.fails(err, core.NotSent, code)

			w.RefuseCalls("users.info", code)
			who, err := w.chat.Who(w.Context(), w.dev.Channel.ID, w.ines)
			w.equal([]any{who.Member, err}, []any{true, nil})

			w.RefuseCalls("conversations.history", slices.Repeat([]string{code}, 4)...)
			_, err = w.missed(core.Gap{Since: time.Now(), Channels: []core.ChannelID{w.dev.Channel.ID}})
			w.fails(err, core.NotSent, code)
		})
	}
}
