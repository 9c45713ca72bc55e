package bottest

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"baton/adapters/web/api"
	"baton/core"
)

// Dashboard is a running baton as its owner reaches it over HTTP.
type Dashboard struct {
	*api.Client
	h *Harness
}

// Dashboard finds the running baton's.
func (h *Harness) Dashboard() Dashboard {
	h.T.Helper()
	client, err := api.Find(h.Data())
	h.Must(err)
	return Dashboard{client, h}
}

// Page is an HTTP response, read to its end.
type Page struct {
	Status int
	Header http.Header
	Text   string
}

// Do sends a request with the token. Headers come in pairs; an empty value takes one away.
func (d Dashboard) Do(method, path, body string, headers ...string) Page {
	d.h.T.Helper()
	request, err := http.NewRequestWithContext(d.h.T.Context(), method, d.Base+path, strings.NewReader(body))
	d.h.Must(err)
	request.Close = true
	for pair := range slices.Chunk(append([]string{"Authorization", "Bearer " + d.Token}, headers...), 2) {
		if request.Header.Del(pair[0]); pair[0] == "Host" {
			request.Host = pair[1]
		} else if pair[1] != "" {
			request.Header.Set(pair[0], pair[1])
		}
	}
	response, err := new(http.Transport).RoundTrip(request)
	d.h.Must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	d.h.Must(err)
	return Page{response.StatusCode, response.Header, string(text)}
}

// Get returns what a path shows, which must be there.
func (d Dashboard) Get(path string) string {
	d.h.T.Helper()
	page := d.Do(http.MethodGet, path, "")
	if page.Status != http.StatusOK {
		d.h.T.Fatalf("GET %s: %d %s", path, page.Status, page.Text)
	}
	return page.Text
}

// Say comments on an issue of the workspace "shop", or with number 0 opens one.
func (d Dashboard) Say(number int, text string) api.Accepted {
	d.h.T.Helper()
	accepted, err := d.Submit(d.h.T.Context(), "shop", number, "", api.Message{Body: text})
	d.h.Must(err)
	return accepted
}

// Form sends a comment with files to a path, as the comment box does.
func (d Dashboard) Form(path, text string, files ...core.File) Page {
	d.h.T.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	d.h.Must(form.WriteField("body", text))
	for _, f := range files {
		part, err := form.CreateFormFile("files", f.Name)
		d.h.Must(err)
		_, err = part.Write(f.Data)
		d.h.Must(err)
	}
	d.h.Must(form.Close())
	return d.Do(http.MethodPost, path, body.String(), "Content-Type", form.FormDataContentType())
}
