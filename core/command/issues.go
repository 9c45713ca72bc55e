package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/store"
)

const (
	issuesPerStatus  = 5 // in the overview
	issuesPerPage    = 8
	lastPage         = 1000 // a page further on costs more to find
	undeliveredShown = 5
	undeliveredFor   = 7 * 24 * time.Hour
)

// statuses are in the order shown: what waits for a person comes first.
var (
	statuses = []core.IssueStatus{core.Waiting, core.Working, core.Open, core.Done}
	headings = map[core.IssueStatus]string{core.Waiting: "Waiting for a person", core.Working: "Working", core.Open: "Open", core.Done: "Done"}
)

func issues(r *request) (core.Reply, error) {
	status := core.IssueStatus(strings.ToLower(r.get(statusOption)))
	if status == "" {
		return r.overview()
	}
	if !slices.Contains(statuses, status) {
		return core.Reply{}, refusef("%s is no status. Try `waiting`, `working`, `open` or `done`.", quote(string(status)))
	}
	page := r.page()
	lines, more, err := r.issueLines(status, (page-1)*issuesPerPage, issuesPerPage)
	if len(lines) == 0 {
		lines = []string{"None."}
	}
	heading := fmt.Sprintf("**%s** · %s · page %d", headings[status], markdown.Escape(r.workspace.Name), page)
	return private(append([]string{heading}, lines...), r.turnPage("issues "+string(status), page, more && page < lastPage)), err
}

func (r *request) page() int {
	page, _ := strconv.Atoi(r.get(pageOption))
	return min(max(page, 1), lastPage)
}

func (r *request) overview() (core.Reply, error) {
	var sections []string
	var buttons []core.Button
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			sections = append(sections, fmt.Sprintf("\n**%s**\n%s", heading, strings.Join(lines, "\n")))
		}
	}
	for _, status := range statuses {
		lines, more, err := r.issueLines(status, 0, issuesPerStatus)
		if err != nil {
			return core.Reply{}, err
		}
		section(headings[status], lines)
		if more {
			buttons = append(buttons, r.button("All "+string(status), "issues %s", status))
		}
		if status == core.Waiting { // these need a person too
			if lines, err = r.undeliveredLines(); err != nil {
				return core.Reply{}, err
			}
			section("Could not be posted", lines)
		}
	}
	if len(sections) == 0 {
		sections = []string{fmt.Sprintf("None yet. Start a line with %s to open one.", markdown.Code("@"+r.workspace.Lead))}
	}
	return private(append([]string{"Issues of " + markdown.Code(r.workspace.Name)}, sections...), buttons), nil
}

func (r *request) issueLines(status core.IssueStatus, offset, limit int) (lines []string, more bool, err error) {
	rows, err := r.store.IssuesByStatus(r.book.Viewer(), status, offset, limit+1)
	for _, i := range rows[:min(len(rows), limit)] {
		facts := []string{r.link(i.Number, i.Place) + " " + plain(i.Title, 50)}
		switch {
		case i.Failed:
			facts = append(facts, markdown.Escape(i.LastAgent)+" failed")
		case i.LastAgent != "":
			facts = append(facts, markdown.Escape(i.LastAgent))
		}
		lines = append(lines, "- "+strings.Join(append(facts, r.clock(i.ActiveAt)), " · "))
	}
	return lines, len(rows) > limit, err
}

func (r *request) undeliveredLines() (lines []string, err error) {
	posts, err := r.store.UndeliveredPosts(r.book.Viewer(), store.At(time.Now().Add(-undeliveredFor)), undeliveredShown)
	for _, p := range posts {
		what := "a message of baton's"
		if p.Sender != "" {
			what = markdown.Escape(p.Sender) + "'s answer"
		}
		if p.IssueNumber != 0 {
			what = r.link(p.IssueNumber, p.Place) + " " + what
		}
		lines = append(lines, fmt.Sprintf("- %s · %s · %s", what, r.clock(p.QueuedAt), plain(p.Problem, 200)))
	}
	return lines, err
}

// link names an issue, as a link to its thread if it has one.
func (r *request) link(number int, at store.Place) string {
	if chat := r.chats[at.Platform]; chat != nil && at.Thread != "" {
		if address := chat.Link(at.Where()); address != "" {
			return fmt.Sprintf("[#%d](%s)", number, address)
		}
	}
	return markdown.Escape(fmt.Sprintf("#%d", number))
}

func (r *request) clock(t store.Time) string {
	return issue.Clock(t.Time(), time.Now().In(r.team.Zone))
}
