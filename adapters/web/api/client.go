package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"baton/core"
)

// Client calls one baton. A refusal is an *Error; any other error is the connection's.
type Client struct {
	Base  string // "http://127.0.0.1:7878"
	Token string
}

// direct uses no proxy, which would be shown the token.
var direct = &http.Client{Transport: &http.Transport{IdleConnTimeout: time.Second}}

// Find returns a client for the baton that holds the data folder.
func Find(d core.DataDir) (*Client, error) {
	base, err := readLine(d.Address())
	if err != nil {
		return nil, err
	}
	token, err := readLine(d.Token())
	return &Client{base, token}, err
}

// Submit comments on an issue, or with number 0 opens one.
func (c *Client) Submit(ctx context.Context, workspace string, number int, key string, m Message) (a Accepted, err error) {
	path := WorkspacePath(workspace) + "/issues"
	if number != 0 {
		path = IssuePath(workspace, number) + "/comments"
	}
	err = c.Call(ctx, http.MethodPost, path, key, m, &a)
	return a, err
}

// Thread returns a page of the issue at a path; the cursor "" gives the newest.
func (c *Client) Thread(ctx context.Context, path, cursor string) (t Thread, err error) {
	err = c.Call(ctx, http.MethodGet, path+"?cursor="+url.QueryEscape(cursor), "", nil, &t)
	return t, err
}

// Act presses a button on the issue at a path, or steers it.
func (c *Client) Act(ctx context.Context, path string, a Act) error {
	return c.Call(ctx, http.MethodPost, path+"/actions", "", a, new(Issue))
}

// Text returns an entry's whole body.
func (c *Client) Text(ctx context.Context, e Entry) (string, error) {
	if !e.Cut {
		return e.Body, nil
	}
	body, err := c.open(ctx, http.MethodGet, "/entries/"+e.ID, "", nil)
	if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	return string(text), err
}

// Follow calls changed at once and after each change to the issue at a path, until it reports true or fails.
func (c *Client) Follow(ctx context.Context, path string, changed func() (done bool, err error)) error {
	body, err := c.open(ctx, http.MethodGet, path+"/events", "", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		if !strings.HasPrefix(lines.Text(), "data:") {
			continue
		}
		if done, err := changed(); done || err != nil {
			return err
		}
	}
	return errors.Join(io.ErrUnexpectedEOF, lines.Err())
}

// Call sends in, unless it is nil, to a path below /api, and decodes the answer into out.
func (c *Client) Call(ctx context.Context, method, path, key string, in, out any) error {
	var payload bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&payload).Encode(in); err != nil {
			return err
		}
	}
	body, err := c.open(ctx, method, path, key, payload.Bytes())
	if err != nil {
		return err
	}
	defer body.Close()
	answer, err := io.ReadAll(body) // to its end, so that the connection serves the next call
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, out)
}

func (c *Client) open(ctx context.Context, method, path, key string, payload []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.Base+"/api"+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Idempotency-Key", key)
	response, err := direct.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &Error{Status: response.StatusCode}
	if json.NewDecoder(response.Body).Decode(refusal) != nil {
		refusal.Text = fmt.Sprintf("%s answered %s", c.Base, response.Status)
	}
	return nil, refusal
}
