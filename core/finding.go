package core

// Finding is the outcome of one check of the set-up.
type Finding struct {
	Subject string `json:"subject"`
	Problem string `json:"problem,omitempty"` // empty when all is well
	Cure    string `json:"cure,omitempty"`
}
