package store

// Total is what one agent did on one day.
type Total struct {
	Workspace    string
	Day          string // 2006-01-02, in the team's zone
	Agent        string
	Runs         int
	Failures     int
	Handoffs     int
	Unpriced     int // runs whose cost is unknown, and so not in CostUSD
	InputTokens  int64
	OutputTokens int64
	CostUSD      float64
}

// DayTotal returns the hand-offs and the cost of a workspace's day.
func (q Queries) DayTotal(workspace, day string) (Total, error) {
	return value[Total](q.db.Raw(`SELECT COALESCE(SUM(handoffs), 0) AS handoffs, COALESCE(SUM(cost_usd), 0) AS cost_usd
		FROM totals WHERE workspace = ? AND day = ?`, workspace, day))
}

// TotalsSince returns a workspace's totals from a day on, by day and agent.
func (q Queries) TotalsSince(workspace, day string) ([]*Total, error) {
	return all[Total](q.db.Where("workspace = ? AND day >= ?", workspace, day).Order("day, agent"))
}

// AddToTotal adds t's figures to those of its agent and day.
func (tx *Tx) AddToTotal(t Total) {
	tx.exec(`INSERT INTO totals (workspace, day, agent, runs, failures, handoffs, unpriced, input_tokens, output_tokens, cost_usd)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (workspace, day, agent) DO UPDATE SET
		runs = totals.runs + excluded.runs, failures = totals.failures + excluded.failures,
		handoffs = totals.handoffs + excluded.handoffs, unpriced = totals.unpriced + excluded.unpriced,
		input_tokens = totals.input_tokens + excluded.input_tokens, output_tokens = totals.output_tokens + excluded.output_tokens,
		cost_usd = totals.cost_usd + excluded.cost_usd`,
		t.Workspace, t.Day, t.Agent, t.Runs, t.Failures, t.Handoffs, t.Unpriced, t.InputTokens, t.OutputTokens, t.CostUSD)
}
