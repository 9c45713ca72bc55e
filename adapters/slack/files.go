package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"baton/core"
	"baton/core/markdown"
)

// An upload takes neither metadata nor a sender's name, so its title holds both.
const titleMark = " · "

var fileDomains = []string{"slack.com", "slack-gov.com", "slack-edge.com", "slack-files.com"}

func (c *Chat) upload(ctx context.Context, p core.Post) (core.Receipt, error) {
	id, err := c.stage(ctx, p.File)
	if err != nil {
		return core.Receipt{}, err
	}
	title := markdown.Line(p.File.Name, 100)
	if p.Sender != "" {
		title += " from " + p.Sender
	}
	share := slack.CompleteUploadExternalParameters{
		Files:           []slack.FileSummary{{ID: id, Title: title + titleMark + p.Key}},
		Channel:         string(p.Thread.Channel.ID),
		ThreadTimestamp: string(p.Thread.ID),
	}
	caption := contentOf(p)
	if comment := caption.mrkdwn(toMrkdwn(caption.text)); len(p.Buttons) == 0 && fitsSection(comment) {
		share.InitialComment = comment
	} else {
		share.Blocks.BlockSet = caption.sections()
	}
	shared, err := c.api.CompleteUploadExternalContext(ctx, share)
	if err != nil || len(shared.Files) == 0 {
		return core.Receipt{}, explain(cmp.Or(err, errEmptyAnswer))
	}

	// Slack does not say which message it made, and may not have made it yet.
	if receipt, found, _ := c.Find(ctx, p); found {
		return receipt, nil
	}
	if p.Thread.ID == "" {
		return core.Receipt{}, explain(errors.New("the uploaded file is not in the channel yet"))
	}
	return core.Receipt{Thread: p.Thread.ID, Message: core.MessageID(id)}, nil
}

// stage sends a file's bytes. Nobody sees them yet, so no failure leaves doubt.
func (c *Chat) stage(ctx context.Context, f *core.File) (id string, err error) {
	if len(f.Data) == 0 {
		return "", refused(fmt.Errorf("%s is empty, and Slack takes no empty files", f.Name))
	}
	name := cmp.Or(f.Name, "file")
	slot, err := c.api.GetUploadURLExternalContext(ctx, slack.GetUploadURLExternalParameters{FileName: name, FileSize: len(f.Data)})
	if err == nil {
		id = slot.FileID
		err = c.files.UploadToURL(ctx, slack.UploadToURLParameters{UploadURL: slot.UploadURL, Filename: name, Reader: bytes.NewReader(f.Data)})
	}
	err = explain(err)
	if failure, ok := errors.AsType[*core.ChatError](err); ok && failure.Outcome == core.Unknown {
		failure.Outcome = core.NotSent
	}
	return id, err
}

// attachments refers to a file by its address or, where Slack withholds that, by its id.
func (c *Chat) attachments(ctx context.Context, files []file) []core.Attachment {
	var attachments []core.Attachment
	for _, f := range files {
		if f.Mode == "tombstone" {
			continue
		}
		if f.URL == "" { // Slack Connect sends only a stub
			ctx, cancel := context.WithTimeout(ctx, namesTimeout)
			if info, _, _, err := c.api.GetFileInfoContext(ctx, f.ID, 0, 0); err == nil {
				f.Name, f.Size = info.Name, int64(info.Size)
			}
			cancel()
		}
		attachments = append(attachments, core.Attachment{Name: cmp.Or(f.Name, f.Title, f.ID), Size: f.Size, Ref: cmp.Or(f.URL, f.ID)})
	}
	return attachments
}

// Download implements core.Chat.
func (c *Chat) Download(ctx context.Context, a core.Attachment, w io.Writer) error {
	address := a.Ref
	if !strings.Contains(address, ":") {
		info, _, _, err := c.api.GetFileInfoContext(ctx, a.Ref, 0, 0)
		if err != nil {
			return explain(err)
		}
		address = info.URLPrivate
	}
	if u, err := url.Parse(address); err != nil || !c.holdsFiles(u) {
		return errElsewhere()
	}
	err := c.files.GetFileContext(ctx, address, w)
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok && slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}, status.Code) {
		return refused(errors.New("the file was deleted or is closed to baton; attach it again"))
	}
	return explain(err)
}

func errElsewhere() error {
	return refused(errors.New("the file is not stored in Slack; upload the file itself"))
}

// holdsFiles reports whether an address is Slack's own, and so may see the bot token.
func (c *Chat) holdsFiles(u *url.URL) bool {
	if api, err := url.Parse(c.opts.APIURL); err == nil && u.Scheme == api.Scheme && u.Host == api.Host {
		return true
	}
	return u.Scheme == "https" && slices.ContainsFunc(fileDomains, func(domain string) bool {
		return strings.HasSuffix(u.Host, "."+domain)
	})
}

func (c *Chat) checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case !c.holdsFiles(next.URL) || len(via) > 10:
		return errElsewhere()
	case next.URL.Query().Has("redir"): // the sign-in page
		return refused(errors.New("the app may not read the file; it needs the scope files:read: " + scopeCure))
	}
	return nil
}
