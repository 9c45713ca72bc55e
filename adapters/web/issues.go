package web

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"baton/adapters/web/api"
	"baton/core"
	"baton/core/markdown"
	"baton/core/mention"
	"baton/store"
)

const (
	issuesPerPage = 30
	longestQuery  = 200 // characters
)

var (
	statuses  = []core.IssueStatus{core.Waiting, core.Working, core.Open, core.Done}
	errCursor = api.Errorf(http.StatusBadRequest, "That is not a cursor of this list. Start again from its first page.")
)

// workspace is a workspace as the API and the forms show it.
type workspace struct {
	Name     string    `json:"name"`
	Lead     string    `json:"lead"`
	Agents   []string  `json:"agents"`
	Channels []channel `json:"channels"` // those that baton can post to
}

type channel struct {
	Platform core.Platform  `json:"platform"`
	ID       core.ChannelID `json:"id"`
}

func (s *Server) describe(w *core.Workspace) *workspace {
	described := &workspace{Name: w.Name, Lead: w.Lead, Agents: w.Roster(), Channels: []channel{}}
	for _, c := range w.Channels {
		if s.Chats[c.Platform] != nil {
			described.Channels = append(described.Channels, channel(c))
		}
	}
	return described
}

func (s *Server) workspaces(*http.Request) (list []*workspace, _ error) {
	for _, w := range s.Desk.Team().Workspaces {
		list = append(list, s.describe(w))
	}
	return list, nil
}

// workspaceNamed takes the name in any letter case.
func (s *Server) workspaceNamed(name string) (*core.Workspace, error) {
	var names []string
	for _, w := range s.Desk.Team().Workspaces {
		if strings.EqualFold(w.Name, name) {
			return w, nil
		}
		names = append(names, w.Name)
	}
	return nil, api.Errorf(http.StatusNotFound, "There is no workspace %s. The config has %s.", markdown.Code(name), markdown.Escape(strings.Join(names, ", ")))
}

// chosenWorkspaces returns the one that the query names, or all.
func (s *Server) chosenWorkspaces(r *http.Request) ([]*core.Workspace, error) {
	name := r.URL.Query().Get("workspace")
	if name == "" {
		return s.Desk.Team().Workspaces, nil
	}
	w, err := s.workspaceNamed(name)
	return []*core.Workspace{w}, err
}

// issueAt returns the issue that the path names, even if its workspace has left the config.
func (s *Server) issueAt(r *http.Request) (*store.Issue, error) {
	name := r.PathValue("workspace")
	if w, err := s.workspaceNamed(name); err == nil {
		name = w.Name
	}
	row, err := s.db.IssueNumbered(name, number(r, "number"))
	if row == nil && err == nil {
		err = api.Errorf(http.StatusNotFound, "The workspace %s has no issue %s.", markdown.Code(name), markdown.Code(r.PathValue("number")))
	}
	return row, err
}

func (s *Server) issueOf(row *store.Issue) api.Issue {
	i := api.Issue{
		Workspace: row.Workspace, Number: row.Number, Title: row.Title, Status: row.Status, Busy: row.Status == core.Working || row.Errands,
		Platform: row.Platform, Path: api.IssuePath(row.Workspace, row.Number), LastAgent: row.LastAgent, CostUSD: row.CostUSD,
		OpenedAt: row.OpenedAt.Time(), ActiveAt: row.ActiveAt.Time(),
	}
	if chat := s.Chats[row.Platform]; chat != nil && row.Thread != "" {
		i.ChatURL = chat.Link(row.Where())
	}
	return i
}

func (s *Server) issues(r *http.Request) (api.Issues, error) {
	query := r.URL.Query()
	filter := store.IssueFilter{Status: core.IssueStatus(strings.ToLower(query.Get("status"))), Agent: query.Get("agent")}
	if filter.Status != "" && !slices.Contains(statuses, filter.Status) {
		return api.Issues{}, api.Errorf(http.StatusBadRequest, "The status is one of waiting, working, open and done.")
	}
	chosen, err := s.chosenWorkspaces(r)
	if err != nil {
		return api.Issues{}, err
	}
	for _, w := range chosen {
		filter.Workspaces = append(filter.Workspaces, w.Name)
		if agent := mention.NewRoster(w.Roster()).Lookup(strings.TrimPrefix(filter.Agent, "@")); agent != "" {
			filter.Agent = agent
		}
	}
	if words := strings.TrimSpace(query.Get("q")); words != "" {
		return s.search(r, words, filter)
	}

	var after *store.Issue
	if cursor := query.Get("cursor"); cursor != "" {
		after = new(store.Issue)
		if _, err := fmt.Sscanf(cursor, "%d-%d-%s", &after.ActiveAt, &after.ID, &after.Status); err != nil {
			return api.Issues{}, errCursor
		}
	}
	rows, err := s.db.Issues(filter, after, issuesPerPage+1)
	list := api.Issues{Issues: []api.Issue{}}
	for n, row := range rows {
		if n == issuesPerPage {
			last := rows[n-1]
			list.Next = fmt.Sprintf("%d-%d-%s", last.ActiveAt, last.ID, last.Status)
			break
		}
		list.Issues = append(list.Issues, s.issueOf(row))
	}
	return list, err
}

// searchTerm is a word, or words in quotation marks.
var searchTerm = regexp.MustCompile(`["“]([^"“”]+)["”]|(\S+)`)

func (s *Server) search(r *http.Request, words string, filter store.IssueFilter) (api.Issues, error) {
	list := api.Issues{Issues: []api.Issue{}}
	if utf8.RuneCountInString(words) > longestQuery {
		return list, api.Errorf(http.StatusBadRequest, "A search takes at most %d characters. Try a few words of it.", longestQuery)
	}
	var before core.CommentID
	if cursor := r.URL.Query().Get("cursor"); cursor != "" {
		if _, err := fmt.Sscanf(cursor, "c%d", &before); err != nil {
			return list, errCursor
		}
	}
	if number, err := strconv.Atoi(strings.TrimPrefix(words, "#")); err == nil && words[0] == '#' {
		if numbered, err := s.numbered(number, filter.Workspaces); err != nil || len(numbered.Issues) > 0 {
			return numbered, err
		}
	}

	var terms []string
	for _, match := range searchTerm.FindAllStringSubmatch(words, -1) {
		terms = append(terms, match[1]+match[2])
	}
	hits, err := s.index.Search(r.Context(), terms, filter, before, issuesPerPage+1)
	for n, hit := range hits {
		if n == issuesPerPage {
			list.Next = commentID(hits[n-1].Comment)
			break
		}
		i := s.issueOf(&hit.Issue)
		i.Match = &api.Match{Entry: commentID(hit.Comment), Author: hit.Author, Excerpt: excerpt(hit.Body, terms)}
		list.Issues = append(list.Issues, i)
	}
	return list, err
}

func (s *Server) numbered(number int, workspaces []string) (api.Issues, error) {
	list := api.Issues{Issues: []api.Issue{}}
	for _, name := range workspaces {
		row, err := s.db.IssueNumbered(name, number)
		if err != nil {
			return list, err
		}
		if row != nil {
			list.Issues = append(list.Issues, s.issueOf(row))
		}
	}
	return list, nil
}

// excerpt returns the stretch of body in which a term stands, or else its beginning.
func excerpt(body string, terms []string) string {
	const leadIn, length = 40, 160
	if at := locate(body, terms) - leadIn; at > 0 && at < len(body) {
		body = "…" + strings.ToValidUTF8(body[at:], "")
	}
	return markdown.Line(body, length)
}

// locate finds about where a term stands in body, or failing that, most of one: its ending or an accent may differ.
func locate(body string, terms []string) int {
	const longestEnding, shortestStem = 5, 3
	body = strings.ToLower(body)
	for cut := range longestEnding {
		for _, term := range terms {
			letters := []rune(strings.ToLower(term))
			stem := letters[:max(len(letters)-cut, min(len(letters), shortestStem))]
			if at := strings.Index(body, string(stem)); at >= 0 {
				return at
			}
		}
	}
	return 0
}

type issuesView struct {
	api.Issues
	Query      url.Values
	More       string // the next page's address
	Filtered   bool
	Statuses   []core.IssueStatus
	Agents     []string
	Workspaces []*workspace
	Composer   composer
}

// composer is the comment box.
type composer struct {
	*workspace
	Path string // what it posts to, below /api
	New  bool
}

func (s *Server) issuesPage(r *http.Request) (v issuesView, err error) {
	if v.Issues, err = s.issues(r); err != nil {
		return v, err
	}
	v.Query, v.Statuses, v.More = r.URL.Query(), statuses, nextPage(r, v.Next)
	v.Filtered = v.Query.Get("q")+v.Query.Get("status")+v.Query.Get("agent")+v.Query.Get("cursor") != ""
	chosen, err := s.chosenWorkspaces(r)
	if err != nil {
		return v, err
	}
	for _, w := range chosen {
		v.Agents = append(v.Agents, w.Roster()...)
	}
	v.Agents = slices.Compact(slices.Sorted(slices.Values(v.Agents)))
	v.Composer = composer{s.describe(chosen[0]), api.WorkspacePath(chosen[0].Name) + "/issues", true}
	v.Workspaces, err = s.workspaces(r)
	return v, err
}

func nextPage(r *http.Request, cursor string) string {
	if cursor == "" {
		return ""
	}
	query := r.URL.Query()
	query.Set("cursor", cursor)
	return "?" + query.Encode()
}
