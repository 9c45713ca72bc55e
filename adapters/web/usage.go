package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"baton/core/issue"
	"baton/store"
)

const usageDays = 30

type usageView struct {
	From, To   string
	Charts     []chart
	Agents     []store.Total // each one's sum
	Chosen     string
	Workspaces []*workspace
}

// chart is a column for each day, stacked by agent, in a box of 100 by usageDays.
type chart struct {
	Name, Sum, Top string
	Bars           []bar
}

type bar struct {
	Day       int
	Y, Height float64
	Agent     string
	Label     string
}

func (s *Server) usagePage(r *http.Request) (v usageView, err error) {
	chosen, err := s.chosenWorkspaces(r)
	if err != nil {
		return v, err
	}
	today := time.Now().In(s.Desk.Team().Zone)
	var days []string
	for n := 1 - usageDays; n <= 0; n++ {
		days = append(days, time.Date(today.Year(), today.Month(), today.Day()+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	var totals []*store.Total
	for _, w := range chosen {
		rows, err := s.db.TotalsSince(w.Name, days[0])
		if err != nil {
			return v, err
		}
		totals = append(totals, rows...)
	}

	sums := map[string]store.Total{}
	for _, t := range totals {
		sum := sums[t.Agent]
		sums[t.Agent] = store.Total{
			Agent: t.Agent, Runs: sum.Runs + t.Runs, Failures: sum.Failures + t.Failures, Unpriced: sum.Unpriced + t.Unpriced,
			InputTokens: sum.InputTokens + t.InputTokens, OutputTokens: sum.OutputTokens + t.OutputTokens, CostUSD: sum.CostUSD + t.CostUSD,
		}
	}
	count := func(n float64) string { return fmt.Sprintf("%.0f", n) }
	v = usageView{
		From: days[0], To: days[usageDays-1], Chosen: r.URL.Query().Get("workspace"),
		Agents: slices.SortedFunc(maps.Values(sums), func(a, b store.Total) int { return cmp.Or(b.Runs-a.Runs, cmp.Compare(a.Agent, b.Agent)) }),
		Charts: []chart{
			stack("Runs", days, totals, count, func(t *store.Total) float64 { return float64(t.Runs) }),
			stack("Failures", days, totals, count, func(t *store.Total) float64 { return float64(t.Failures) }),
			stack("Cost", days, totals, issue.Dollars, func(t *store.Total) float64 { return t.CostUSD }),
		},
	}
	v.Workspaces, err = s.workspaces(r)
	return v, err
}

func stack(name string, days []string, totals []*store.Total, write func(float64) string, value func(*store.Total) float64) chart {
	c := chart{Name: name}
	var heights [usageDays]float64
	var sum float64
	for _, t := range totals {
		if day, n := slices.Index(days, t.Day), value(t); day >= 0 && n > 0 {
			heights[day], sum = heights[day]+n, sum+n
			c.Bars = append(c.Bars, bar{day, heights[day], n, t.Agent, fmt.Sprintf("%s, %s: %s", t.Day, t.Agent, write(n))})
		}
	}
	top := slices.Max(heights[:])
	for n, b := range c.Bars {
		c.Bars[n].Y, c.Bars[n].Height = 100-100*b.Y/top, 100*b.Height/top
	}
	c.Sum, c.Top = write(sum), write(top)
	return c
}
