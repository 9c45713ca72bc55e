package command

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/store"
)

const usualDays, mostDays = "7", 31

func usage(r *request) (core.Reply, error) {
	typed := cmp.Or(r.get(daysOption), usualDays)
	days, err := strconv.Atoi(strings.TrimRight(strings.ToLower(typed), " days"))
	if err != nil || days < 1 || days > mostDays {
		return core.Reply{}, refusef("%s is not a number of days from 1 to %d. Try `/baton usage 30`.", quote(typed), mostDays)
	}
	// Counted in UTC, where every day has each of its hours.
	year, month, day := time.Now().In(r.team.Zone).Date()
	today := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	totals, err := r.store.TotalsSince(r.workspace.Name, today.AddDate(0, 0, 1-days).Format(time.DateOnly))
	if err != nil {
		return core.Reply{}, err
	}
	byAgent, byDay := map[string][]*store.Total{}, map[string][]*store.Total{}
	for _, t := range totals {
		if t.Runs > 0 || t.CostUSD > 0 {
			byAgent[t.Agent], byDay[t.Day] = append(byAgent[t.Agent], t), append(byDay[t.Day], t)
		}
	}

	lines := []string{fmt.Sprintf("**Usage of %s** · last %s (%s) · %s",
		markdown.Escape(r.workspace.Name), count(days, "day"), markdown.Escape(r.team.Zone.String()), spent(sum(totals)))}
	if len(byAgent) > 0 {
		lines = append(lines, "\n**By agent**")
		for _, agent := range slices.Sorted(maps.Keys(byAgent)) {
			lines = append(lines, agentLine(agent, sum(byAgent[agent])))
		}
		lines = append(lines, "\n**By day**")
		for _, day := range slices.Backward(slices.Sorted(maps.Keys(byDay))) {
			lines = append(lines, dayLine(day, byDay[day]))
		}
	}
	return private(append(lines, "", budgets(r.workspace, sum(byDay[today.Format(time.DateOnly)])))), nil
}

func sum(totals []*store.Total) (all store.Total) {
	for _, t := range totals {
		all.Runs += t.Runs
		all.Failures += t.Failures
		all.Unpriced += t.Unpriced
		all.InputTokens += t.InputTokens
		all.OutputTokens += t.OutputTokens
		all.CostUSD += t.CostUSD
	}
	return all
}

func agentLine(agent string, t store.Total) string {
	line := fmt.Sprintf("- %s · %s", markdown.Escape(agent), spent(t))
	if t.InputTokens+t.OutputTokens > 0 {
		line += fmt.Sprintf(" · %s tokens in, %s out", tokens(t.InputTokens), tokens(t.OutputTokens))
	}
	if t.Failures > 0 {
		line += fmt.Sprintf(" · %d failed", t.Failures)
	}
	return line
}

func dayLine(day string, totals []*store.Total) string {
	parts := []string{day}
	for _, t := range totals {
		parts = append(parts, markdown.Escape(t.Agent)+" "+spent(*t))
	}
	return "- " + strings.Join(parts, " · ")
}

// spent never shows a cost that no CLI reported as nothing.
func spent(t store.Total) string {
	runs := count(t.Runs, "run")
	switch {
	case t.Runs == 0 && t.CostUSD == 0:
		return "no runs"
	case t.Unpriced == 0:
		return runs + ", " + issue.Dollars(t.CostUSD)
	case t.CostUSD == 0:
		return runs + ", cost unknown"
	default:
		return fmt.Sprintf("%s, %s + unknown for %d", runs, issue.Dollars(t.CostUSD), t.Unpriced)
	}
}

func tokens(n int64) string {
	switch {
	case n < 10_000:
		return strconv.FormatInt(n, 10)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

func budgets(w *core.Workspace, today store.Total) string {
	var set []string
	if w.DailyBudgetUSD > 0 {
		set = append(set, fmt.Sprintf("%s a day (today: %s)", issue.Dollars(w.DailyBudgetUSD), spent(today)))
	}
	if w.IssueBudgetUSD > 0 {
		set = append(set, issue.Dollars(w.IssueBudgetUSD)+" an issue")
	}
	if len(set) == 0 {
		return "No budget is set (`daily_budget_usd`, `issue_budget_usd`)."
	}
	return "**Budgets:** " + strings.Join(set, "; ") + ". Unknown cost does not count toward a budget."
}
