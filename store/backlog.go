package store

// Backlog is all the work that baton has yet to finish, at one instant.
type Backlog struct {
	Queued, Running int // runs
	Errands         int // issues
	Posts           int
	OldestPost      Time
}

func (q Queries) Backlog() (Backlog, error) {
	return value[Backlog](q.db.Raw(`SELECT
		(SELECT COUNT(*) FROM runs WHERE state = 'queued') AS queued,
		(SELECT COUNT(*) FROM runs WHERE state = 'running') AS running,
		(SELECT COUNT(*) FROM issues WHERE errands) AS errands,
		(SELECT COUNT(*) FROM posts WHERE state = 'pending') AS posts,
		(SELECT COALESCE(MIN(queued_at), 0) FROM posts WHERE state = 'pending') AS oldest_post`))
}
