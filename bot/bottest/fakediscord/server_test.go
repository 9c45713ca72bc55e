package fakediscord

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"baton/core"
)

func (s *Server) post(t *testing.T, path, body string) (status int) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.APIURL()+"v9"+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bot "+Token)
	response, err := s.http.Client().Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestMalformedPostsAreViolations(t *testing.T) {
	s := New()
	defer s.Close()
	path := "/channels/" + string(s.NewChannel()) + "/messages"
	const button = `{"type":2,"style":2,"label":"a","custom_id":"a"}`
	for i, body := range []string{
		`{"content":" "}`,
		`{"content":"` + strings.Repeat("🙂", 1001) + `"}`,
		`{"content":"a","nonce":"` + strings.Repeat("n", 26) + `"}`,
		`{"content":"a","flags":64}`,
		`{"content":"a","components":[{"type":1,"components":[` + button + `,` + button + `]}]}`,
	} {
		if status := s.post(t, path, body); status != http.StatusBadRequest || len(s.Violations()) != i+1 {
			t.Errorf("%.60s: status %d, violations %q", body, status, s.Violations())
		}
	}
}

func TestPostPingsUnlessToldNotTo(t *testing.T) {
	s := New()
	defer s.Close()
	path := "/channels/" + string(s.NewChannel()) + "/messages"
	s.post(t, path, `{"content":"@everyone <@&1> <@2>"}`)
	s.post(t, path, `{"content":"@everyone <@&1> <@2> <@3>","allowed_mentions":{"parse":[],"users":["3"]}}`)
	if got, want := s.Pings(), []string{"everyone", "1", "2", "3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClientSendsOnlyRegisteredCommands(t *testing.T) {
	s := &Server{commands: []command{{Name: "baton", Options: []command{{Type: subcommandOption, Name: "issues", Options: []command{
		{Name: "status", Required: true, Choices: []choice{{"open", "open"}}},
	}}}}}}
	for _, c := range []struct {
		name    string
		options []core.Option
		sent    bool
	}{
		{"issues", []core.Option{{Name: "status", Value: "open"}}, true},
		{"issues", []core.Option{{Name: "status", Value: "shut"}}, false},
		{"issues", []core.Option{{Name: "state", Value: "open"}}, false},
		{"issues", nil, false},
		{"agents", nil, false},
		{"", nil, false},
	} {
		if _, err := s.commandData(c.name, c.options, ""); (err == nil) != c.sent {
			t.Errorf("/baton %s %v: %v", c.name, c.options, err)
		}
	}
}
