package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"baton/core"
	"baton/core/markdown"
)

var (
	fileHosts = []string{"cdn.discordapp.com", "media.discordapp.net"}

	errFileGone    = errors.New("the file is no longer on Discord: attach it again")
	errForeignFile = errors.New("the file is not on one of Discord's own hosts: attach it to a message")
)

// Download needs no token, since a file's address is signed.
func (c *Chat) Download(ctx context.Context, a core.Attachment, w io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	return c.download(ctx, a, w, math.MaxInt64)
}

func (c *Chat) download(ctx context.Context, a core.Attachment, w io.Writer, limit int64) error {
	ref := strings.SplitN(a.Ref, " ", 4)
	if len(ref) != 4 {
		return refused(errForeignFile)
	}
	channelID, messageID, fileID, address := ref[0], ref[1], ref[2], ref[3]
	err := c.fetchFile(ctx, address, w, limit)
	if !errors.Is(err, errFileGone) {
		return err
	}

	// Signatures expire, and reading the message again gives new ones.
	var m message
	if err := c.api.get(ctx, pathf("/channels/%s/messages/%s", channelID, messageID), &m); err != nil {
		return err
	}
	for _, forward := range m.Forwards {
		m.Attachments = append(m.Attachments, forward.Message.Attachments...)
	}
	i := slices.IndexFunc(m.Attachments, func(file attachment) bool { return file.ID == fileID })
	if i < 0 {
		return refused(errFileGone)
	}
	return c.fetchFile(ctx, m.Attachments[i].URL, w, limit)
}

func (c *Chat) fetchFile(ctx context.Context, address string, w io.Writer, limit int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return refused(errForeignFile)
	}
	// Checking in the transport covers redirects too.
	client := http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		if !c.hostsFiles(r.URL) {
			return nil, errForeignFile
		}
		return c.api.transport.RoundTrip(r)
	})}
	response, err := client.Do(request)
	if errors.Is(err, errForeignFile) {
		return refused(errForeignFile)
	} else if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()

	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusForbidden, http.StatusNotFound:
		return refused(errFileGone)
	default:
		after := seconds(response.Header.Get("Retry-After"))
		return &core.ChatError{Outcome: core.NotSent, After: after, Err: &apiError{status: response.StatusCode}}
	}
	if _, err := io.Copy(w, io.LimitReader(response.Body, limit)); err != nil {
		return fmt.Errorf("download from Discord: %w", err)
	}
	return nil
}

func (c *Chat) hostsFiles(u *url.URL) bool {
	return u.Scheme == "https" && slices.Contains(fileHosts, u.Host) ||
		strings.HasPrefix(c.api.base, u.Scheme+"://"+u.Host+"/")
}

// fileName is safe in a header.
func fileName(name string) string { return cmp.Or(markdown.Line(name, 255), "file") }
