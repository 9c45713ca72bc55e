package store

import (
	"slices"
	"testing"

	"baton/core"
)

func TestSearchWithAFilterThatFewIssuesPass(t *testing.T) {
	s := openFresh(t)
	err := s.Write(func(tx *Tx) error {
		for n := 1; n <= 2*fewIssues; n++ {
			i := &Issue{Workspace: "shop", Status: core.Done}
			if n == 7 || n == 70 {
				i.Status = core.Waiting
			}
			if err := tx.AddIssue(i); err != nil {
				return err
			}
			tx.SaveComment(&Comment{IssueID: i.ID, Body: "the checkout fails"})
			if n == 70 || n == 71 {
				tx.AddRun(&Run{IssueID: i.ID, Agent: "QA"})
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	index, shop := &Index{Store: s}, []string{"shop"}
	for _, tt := range []struct {
		term   string
		filter IssueFilter
		want   []int
	}{
		{"checkout", IssueFilter{Workspaces: shop}, []int{600, 599, 598}},
		{"failing", IssueFilter{Workspaces: shop, Status: core.Waiting}, []int{70, 7}},
		{"checkout", IssueFilter{Workspaces: shop, Agent: "QA"}, []int{71, 70}},
		{"checkout", IssueFilter{Workspaces: shop, Agent: "QA", Status: core.Done}, []int{71}},
		{"checkout", IssueFilter{Workspaces: shop, Status: core.Working}, nil},
		{issueWord(7), IssueFilter{Workspaces: shop}, nil},
		{`") OR (`, IssueFilter{Workspaces: shop}, nil},
		{"*", IssueFilter{Workspaces: shop, Agent: "QA"}, nil},
	} {
		hits, err := index.Search(t.Context(), []string{tt.term}, tt.filter, 0, 3)
		var got []int
		for _, hit := range hits {
			got = append(got, hit.Number)
		}
		if err != nil || !slices.Equal(got, tt.want) {
			t.Errorf("%q with %+v finds %v (%v), want %v", tt.term, tt.filter, got, err, tt.want)
		}
	}
}
