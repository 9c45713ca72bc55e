package core

// Token is the file that holds the dashboard's token.
func (d DataDir) Token() string { return d.path("baton.token") }

// Address is the file that says where the baton that holds the folder listens.
func (d DataDir) Address() string { return d.path("baton.address") }
